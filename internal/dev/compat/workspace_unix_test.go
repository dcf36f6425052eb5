//go:build unix

package compat

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/audit/evidence"
	"github.com/kerneltap/kerneltap/internal/state/formats"
	"github.com/kerneltap/kerneltap/internal/state/settings"
	"github.com/kerneltap/kerneltap/internal/tool"
	"github.com/kerneltap/kerneltap/internal/tool/builtin"
	"github.com/kerneltap/kerneltap/internal/tool/saved"
)

const sampleNotebook = `{"nbformat": 4, "nbformat_minor": 4, "metadata": {"kernelspec": {"name": "python3"}}, "cells": [
 {"cell_type": "code", "metadata": {}, "execution_count": 1, "outputs": [], "source": "import pandas\n%pip install rich\nprint(total)"}]}
`

func TestKeptEvidence(t *testing.T) {
	t.Setenv("KERNELTAP_STATE_DIR", t.TempDir())
	configOf := func(dir string) settings.Settings {
		empty := filepath.Join(t.TempDir(), "config.yaml")
		writeFile(t, empty, "")
		config, err := settings.Load(settings.Options{Workspace: dir, ConfigFile: empty})
		must(t, err)
		return config
	}
	capture := func(dir string) error {
		registry, err := builtin.NewRegistry(settings.Fixed(configOf(dir)), "", tool.Options{})
		must(t, err)
		defer registry.Close()
		if result := registry.NewSession().Call(t.Context(), saved.Capture, map[string]any{"path": "sales.ipynb"}); result.Err != nil {
			return result.Err
		}
		return nil
	}
	for _, dir := range Samples(t, "evidence", formats.Evidence.Version, func(dir string) {
		writeFile(t, filepath.Join(dir, "sales.ipynb"), sampleNotebook)
		writeFile(t, filepath.Join(dir, "requirements.txt"), "pandas\n")
		must(t, capture(dir))
	}) {
		records, err := os.ReadDir(filepath.Join(dir, ".notebook-capture", "records"))
		must(t, err)
		id := strings.TrimSuffix(records[0].Name(), ".rep.json")
		verify := func() (evidence.Verification, error) { return evidence.Verify(dir, id, configOf(dir).Notebook) }
		found, err := verify()
		must(t, err)
		equal(t, found.Damage, []string{})
		equal(t, found.Files, []evidence.FileState{
			{Path: "sales.ipynb", Kind: "notebook", Status: "unchanged"}, {Path: "requirements.txt", Kind: "env", Status: "unchanged"},
		})
		before := contents(t, dir)
		must(t, capture(dir))
		equal(t, contents(t, dir), before) // the same notebook still has the same id

		requireRefusal(t, dir, func() error { _, err := verify(); return err }, func() error { return capture(dir) })
	}
}

// People write these, so the sample is every key in each of its spellings.
const sampleUserSettings = `format: 1
workspaceRoot: work
probe: idle
notebook:
  enabled: true
  root: ${SAMPLE_FOLDER}/evidence
  maxBytes: 20000000
  persist: no
  ignore: [no_seed]
security:
  approvalRequired: ['execute_*', save_image]
  autoApprove: [save_image]
  blocked: [{pattern: DROP TABLE, tools: ['execute_*']}, rm -rf]
  redact: false
servers:
  - {url: 'https://hub.example.org/user/ana', token: '${SAMPLE_TOKEN}', caFile: campus.pem}
  - https://lab.example.org
`

const sampleWorkspaceSettings = `probe: off
notebook: {enabled: false, ignore: [no_imports]}
security: {approvalRequired: [nb_capture], redact: true}
`

func TestKeptSettings(t *testing.T) {
	t.Setenv("SAMPLE_FOLDER", "/example")
	t.Setenv("SAMPLE_TOKEN", "example-token")
	for _, dir := range Samples(t, "settings", formats.Settings, func(dir string) {
		writeFile(t, filepath.Join(dir, "config.yaml"), sampleUserSettings)
		writeFile(t, filepath.Join(dir, "work", "kerneltap.yaml"), sampleWorkspaceSettings)
	}) {
		user, workspace := filepath.Join(dir, "config.yaml"), filepath.Join(dir, "work", "kerneltap.yaml")
		config, err := settings.Load(settings.Options{ConfigFile: user})
		must(t, err)
		equal(t, config.Warnings, nil)
		equal(t, []string{config.Workspace, config.Probe}, []string{filepath.Dir(workspace), "off"})
		equal(t, config.Notebook, settings.Notebook{Root: "/example/evidence", MaxBytes: 20_000_000, Ignore: []settings.IgnoredRule{
			{Code: "no_seed", File: user, Line: 9}, {Code: "no_imports", File: workspace, Line: 2},
		}})
		equal(t, config.Security, settings.Security{
			ApprovalRequired: []string{"execute_*", "save_image"}, AutoApprove: []string{"save_image"}, WorkspaceAsks: []string{"nb_capture"},
			Blocked: []settings.Blocked{{Pattern: "DROP TABLE", Tools: []string{"execute_*"}}, {Pattern: "rm -rf"}}, Redact: true,
		})
		var servers []string
		for _, server := range config.Servers {
			for _, read := range []func() (string, error){server.URL, server.Token, server.CAFile} {
				text, err := read()
				must(t, err)
				servers = append(servers, text)
			}
		}
		equal(t, servers, []string{"https://hub.example.org/user/ana", "example-token", filepath.Join(dir, "campus.pem"), "https://lab.example.org", "", ""})

		writeFile(t, user, "aLaterKey: true\n"+contents(t, dir)["config.yaml"])
		requireRefusal(t, dir, func() error { _, err := settings.Load(settings.Options{ConfigFile: user}); return err })
	}
}
