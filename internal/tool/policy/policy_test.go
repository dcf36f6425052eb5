package policy

import (
	"testing"

	"github.com/kerneltap/kerneltap/internal/state/settings"
)

func TestVerdict(t *testing.T) {
	type security = settings.Security
	all, others := []string{"execute_*"}, []string{"nb_*", "execute", "["}
	for name, c := range map[string]struct {
		policy Policy
		effect Effect
		want   Verdict
	}{
		"not listed":                       {Policy{Security: security{ApprovalRequired: others}}, Runs, Allow},
		"listed":                           {Policy{Security: security{ApprovalRequired: all, AutoApprove: others}}, Runs, Ask},
		"the user's exception":             {Policy{Security: security{ApprovalRequired: all, AutoApprove: all}}, Runs, Allow},
		"no exception to the workspace":    {Policy{Security: security{WorkspaceAsks: all, AutoApprove: all}}, Runs, Ask},
		"the flag over the workspace":      {Policy{security{WorkspaceAsks: all}, Allow}, Runs, Allow},
		"the flag over an exception":       {Policy{security{AutoApprove: all}, Ask}, Runs, Ask},
		"the flag denies":                  {Policy{Execute: Deny}, Runs, Deny},
		"the flag denies no reading tool":  {Policy{Execute: Deny}, Reads, Allow},
		"the flag excuses no reading tool": {Policy{security{ApprovalRequired: all}, Allow}, Reads, Ask},
	} {
		if got := c.policy.Verdict("execute_code", c.effect); got != c.want {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
}

func TestANewToolThatRunsWidensNothing(t *testing.T) {
	type security = settings.Security
	named := []string{"run_cells"}
	for name, c := range map[string]struct {
		policy Policy
		want   Verdict
	}{
		"an empty list":                {Policy{}, Ask},
		"a glob":                       {Policy{Security: security{AutoApprove: []string{"*", "run_*", "execute_code"}}}, Ask},
		"its name":                     {Policy{Security: security{AutoApprove: named}}, Allow},
		"the workspace's execute_code": {Policy{Security: security{AutoApprove: named, WorkspaceAsks: []string{"exec*"}}}, Ask},
		"the flag allows":              {Policy{Execute: Allow}, Allow},
		"the flag denies":              {Policy{security{AutoApprove: named}, Deny}, Deny},
	} {
		if got := c.policy.Verdict("run_cells", Runs); got != c.want {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
}

func TestBlockedBy(t *testing.T) {
	policy := Policy{Execute: Allow, Security: settings.Security{Blocked: []settings.Blocked{
		{Pattern: "DROP Table", Tools: []string{"execute_*"}},
		{Pattern: "gehälter"},
	}}}
	for _, c := range []struct {
		tool  string
		value any
		want  string
	}{
		{"execute_code", "db.execute('drop TABLE t')", "DROP Table"},
		{"execute_code", "df.drop(table)", ""},
		{"nb_analyze", "DROP Table", ""},
		{"inspect_variable", []any{"id", "GEHÄLTER"}, "gehälter"},
		{"nb_card", map[string]any{"paths": []any{1.0, nil, "Gehälter.csv"}}, "gehälter"},
	} {
		if pattern, blocked := policy.BlockedBy(c.tool, map[string]any{"argument": c.value}); pattern != c.want || blocked != (c.want != "") {
			t.Errorf("%s with %v: %q, %v; want %q", c.tool, c.value, pattern, blocked, c.want)
		}
	}
}
