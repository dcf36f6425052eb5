package rules

import "testing"

func TestMachinePaths(t *testing.T) {
	for source, want := range map[string]string{
		`"a", "/content/d.csv"`:           "/content/d.csv",
		`p = r"C:\d"`:                     `C:\d`,
		`p = "D:\temp\new.csv"`:           `D:\temp\new.csv`,
		`p = r"\\server\share\a.csv"`:     `\\server\share\a.csv`,
		`p = f"/home/{user}/a"`:           "/home/{}/a",
		`p = "file:///Users/me/a"`:        "/Users/me/a",
		`open("/lab/a")`:                  "/lab/a",
		"!cp ~/d .":                       "~/d",
		"!tool --out=/mnt/a >/dev/null":   "/mnt/a",
		"%cd /lab":                        "/lab",
		"%env PATH=$PATH:/opt/bin":        "/opt/bin",
		"import os; os.system('ls /tmp')": "/tmp",
	} {
		wantFindings(t, "absolute_paths", notebookOf("python", source), "1:1 "+want)
	}
	wantFindings(t, "absolute_paths", notebookOf("python", "%%bash\ntool \\\n  /tmp/a \\\n  '/tmp/b c'"), "1:3 /tmp/a", "1:4 /tmp/b c")
	wantFindings(t, "absolute_paths", notebookOf("r", `setwd("~/a"); paste0(b, "/data/c.csv")`), "1:1 ~/a")
	wantFindings(t, "absolute_paths", notebookOf("julia", `f("/tmp/a", "$b/data/c.csv", r"/tmp/d")`), "1:1 /tmp/a")
}

func TestWhatOnlyLooksLikeAPath(t *testing.T) {
	for _, source := range []string{
		`p = "x:\n"`, `p = "/"`, `p = "https://a/b"`, `p = "/api/v1"`, `p = "//div/a"`, `p = "/html/body/div[1]"`, `p = r"C:\s+"`,
		`p = "/%s/%s.csv"`, `p = "/gpu:0"`, `p = "~ x + y"`, `p = r"\\alpha\beta"`, `open("/dev/null")`, `p = "/bin/bash"`,
		`p = base + "/data/a.csv"`, `app.route("/home/a")`, `p.startswith("/tmp")`, "# /home/me/a", "!sed '/tmp/d' f", "!dir /s",
	} {
		wantFindings(t, "absolute_paths", notebookOf("python", source))
	}
}
