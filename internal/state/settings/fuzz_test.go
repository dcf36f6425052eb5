package settings

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Whatever a workspace's file holds, it loosens nothing, and an error names the file.
func FuzzWorkspaceFile(f *testing.F) {
	f.Add("probe: live\nnotebook: {enabled: yes, persist: on, root: ../a, maxBytes: 1e9, ignore: [no_seed]}\nworkspaceRoot: /\n")
	f.Add("security:\n  approvalRequired: &a ['nb_*']\n  autoApprove: *a\n  redact: false\n  blocked: [a, {pattern: b, tools: *a}]\n")
	f.Add("servers:\n- url: http://127.0.0.1:1/a\n  token: ${A}\n  caFile: ~/a.pem\n")
	f.Add("--- \nnotebook: &a\n  <<: *a\n  root: !!binary YQ==\n...\n")
	f.Add("\xff\xfep\x00r\x00o\x00b\x00e\x00:\x00 \x00n\x00o\x00")
	workspace, user := f.TempDir(), filepath.Join(f.TempDir(), "config.yaml")
	if err := os.WriteFile(user, []byte("probe: idle\nnotebook: {enabled: false, persist: false, maxBytes: 1000}\nsecurity: {blocked: [mine]}"), 0o600); err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text string) {
		write(t, filepath.Join(workspace, WorkspaceFileName), text)
		s, err := Load(Options{Workspace: workspace, ConfigFile: user})
		if err != nil {
			if !strings.Contains(err.Error(), WorkspaceFileName) {
				t.Fatalf("the error names no file: %v", err)
			}
			return
		}
		n, security := s.Notebook, s.Security
		if s.Probe == ProbeLive || len(s.Servers) > 0 || !sameFile(s.Workspace, workspace) ||
			n.Enabled || n.Persist || n.MaxBytes > 1000 || n.MaxBytes < 1 || !n.RootConfined ||
			!security.Redact || len(security.AutoApprove) > 0 || security.Blocked[0].Pattern != "mine" ||
			!slices.Equal(security.ApprovalRequired, defaultSecurity().ApprovalRequired) {
			t.Fatalf("got %+v", s)
		}
	})
}
