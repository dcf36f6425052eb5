package e2e

import (
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

func TestCredentialsInRAreRedacted(t *testing.T) {
	kerneltest.RequireFull(t)
	t.Parallel()
	sb := kerneltest.NewSandbox(t)
	kernel := sb.StartKernel(t, kerneltest.Current(t), kerneltest.KernelOptions{Spec: sb.InstallSpec(t, kerneltest.R)})
	kernel.MustRun(`db.pass <- "swordfish"; secret <- factor(db.pass); named <- c(user = "ana", password = db.pass)
		cfg <- list(secret = rep(db.pass, 2), api.key = db.pass); users <- data.frame(n = 1:2, password = secret)
		wide <- cbind(user = "ana", password = db.pass); tall <- t(wide); mixed <- cbind(n = list(1), password = list(db.pass))
		cube <- array(c("ana", db.pass), c(1, 2, 1), list(NULL, c("user", "password"), "eu")); rows <- as.data.frame(tall)
		note <- paste0("use ghp_", "swordfish5E6f6G7h8I9j0K1l2M3n4O5p6Q7", " here")`)
	a := startActingAgent(t, sb, "live")
	a.call("list_variables", nil).has("[REDACTED]").lacks("swordfish")
	for _, arguments := range []args{
		{"name": "db.pass"}, {"name": "cfg$api.key"}, {"name": "cfg[[2]]"}, {"name": "named[2]"}, {"name": "users[[2]]"},
		{"name": "users", "stats": true}, {"name": "note", "limit": 17},
		{"name": "wide"}, {"name": "tall"}, {"name": "mixed"}, {"name": "wide", "limit": 5}, {"name": "tall", "limit": 5},
		{"name": "tall", "stats": true}, {"name": "rows", "stats": true}, {"name": "wide[2]"}, {"name": "tall[[2]]"}, {"name": "mixed[[2]]"},
		{"name": "cube"}, {"name": "cube", "limit": 5}, {"name": "cube", "stats": true}, {"name": "cube[2]"},
	} {
		a.call("inspect_variable", arguments).has("[REDACTED]").lacks("swordfish")
	}
	a.call("inspect_variable", args{"name": "wide[1]"}).has(`Name: wide[1, "user"]`, `"ana"`)
	for _, code := range []string{"db.pass", "cat(db.pass)", "cfg$api.key", "str(cfg)", "cfg", "named", "users", "print(users)", "wide", "tall", "tibble::as_tibble(users)"} {
		a.execute(code).has("[REDACTED]").lacks("swordfish")
	}
	a.execute("c(a = 1, b = 2)").has("a b", "1 2") // as the console prints it
}
