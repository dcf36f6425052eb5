package report

import (
	"cmp"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/internal/base/secrets"
	"github.com/kerneltap/kerneltap/internal/base/version"
	"github.com/kerneltap/kerneltap/notebook"
)

const sarifSchema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

// sourceRoot is the name that code scanning services know for the folder where relative paths start.
const sourceRoot = "%SRCROOT%"

type sarifLog struct {
	Schema  string     `json:"$schema"`
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver sarifDriver `json:"driver"`
	} `json:"tool"`
	Bases       map[string]sarifArtifact `json:"originalUriBaseIds,omitempty"`
	Invocations []sarifInvocation        `json:"invocations"`
	ColumnKind  string                   `json:"columnKind"`
	Results     []sarifResult            `json:"results"`
}

type sarifDriver struct {
	Name    string      `json:"name"`
	Version string      `json:"version"`
	Rules   []sarifRule `json:"rules"`
}

type sarifRule struct {
	ID            string       `json:"id"`
	Summary       sarifMessage `json:"shortDescription,omitzero"`
	Help          sarifMessage `json:"help,omitzero"`
	Configuration struct {
		Level string `json:"level"`
	} `json:"defaultConfiguration,omitzero"`
}

type sarifInvocation struct {
	Successful    bool                `json:"executionSuccessful"`
	Notifications []sarifNotification `json:"toolExecutionNotifications,omitempty"`
}

type sarifNotification struct {
	Level     string          `json:"level"`
	Message   sarifMessage    `json:"message"`
	Locations []sarifLocation `json:"locations"`
}

type sarifResult struct {
	RuleID    string          `json:"ruleId"`
	RuleIndex int             `json:"ruleIndex"`
	Level     string          `json:"level"`
	Message   sarifMessage    `json:"message"`
	Locations []sarifLocation `json:"locations"`
}

type sarifMessage struct {
	Text string `json:"text"`
}

type sarifLocation struct {
	Physical struct {
		Artifact sarifArtifact `json:"artifactLocation"`
		Region   sarifRegion   `json:"region,omitzero"`
	} `json:"physicalLocation"`
}

type sarifArtifact struct {
	URI  string `json:"uri"`
	Base string `json:"uriBaseId,omitempty"`
}

type sarifRegion struct {
	Line      int `json:"startLine"`
	Column    int `json:"startColumn,omitzero"`
	EndColumn int `json:"endColumn,omitzero"`
}

// SARIF returns a SARIF 2.1.0 log to encode as JSON, with one result for each location.
// Relative paths start at root, which may be left empty.
func SARIF(results []Audited, root string) any {
	run := sarifRun{ColumnKind: "utf16CodeUnits", Results: []sarifResult{}}
	if root != "" {
		run.Bases = map[string]sarifArtifact{sourceRoot: {URI: strings.TrimSuffix(artifactURI(root), "/") + "/"}}
	}
	run.Tool.Driver = sarifDriver{"kerneltap", version.String(), []sarifRule{}}
	catalogue, indexes := notebook.Rules(), map[string]int{}
	var failures []sarifNotification
	for _, audited := range results {
		uri := artifactURI(audited.Path)
		if err := audited.Err; err != nil {
			failures = append(failures, sarifNotification{"error", newMessage(string(err.Code)+": "+err.Message, maxPath), locate(uri, notebook.Region{})})
		}
		for i, issue := range audited.Analysis.Issues {
			id := cmp.Or(plain(issue.Code, maxName), "unknown")
			if _, listed := indexes[id]; !listed {
				indexes[id] = len(indexes)
				run.Tool.Driver.Rules = append(run.Tool.Driver.Rules, describeRule(id, catalogue))
			}
			fix := plain(issue.Suggestion, maxSentence)
			add := func(text string, region notebook.Region) {
				text = strings.TrimSpace(strings.TrimSuffix(text, ".") + ". " + fix)
				run.Results = append(run.Results, sarifResult{id, indexes[id], sarifLevel(severity(issue)), sarifMessage{sarifText(text)}, locate(uri, region)})
			}
			if len(issue.Locations) == 0 {
				add(plain(issue.Detail, maxSentence), notebook.Region{Line: 1}) // code scanning services need a line
			}
			for j, location := range issue.Locations {
				place := audited.place(i, j)
				text := strings.TrimSuffix(plain(cmp.Or(place.Message, issue.Detail), maxSentence), ".")
				if where := " (" + describe(location) + ")"; !strings.HasSuffix(text, where) {
					text += where
				}
				add(text, place.Region)
			}
		}
	}
	run.Invocations = []sarifInvocation{{len(failures) == 0, failures}}
	return sarifLog{sarifSchema, "2.1.0", []sarifRun{run}}
}

func describeRule(id string, catalogue []notebook.Rule) sarifRule {
	described := sarifRule{ID: id}
	if i := slices.IndexFunc(catalogue, func(rule notebook.Rule) bool { return rule.Code == id }); i >= 0 {
		rule := catalogue[i]
		described.Summary, described.Help = sarifMessage{sarifText(rule.Summary)}, sarifMessage{sarifText(rule.Fix)}
		described.Configuration.Level = sarifLevel(rule.Severity)
	}
	return described
}

func newMessage(text string, limit int) sarifMessage {
	return sarifMessage{sarifText(plain(text, limit))}
}

func sarifLevel(level notebook.Severity) string {
	if level == notebook.SeverityInfo {
		return "note"
	}
	return string(level)
}

func locate(uri string, region notebook.Region) []sarifLocation {
	var location sarifLocation
	location.Physical.Artifact.URI = uri
	if !strings.HasPrefix(uri, "file:") {
		location.Physical.Artifact.Base = sourceRoot
	}
	location.Physical.Region = sarifRegion(region)
	return []sarifLocation{location}
}

// artifactURI is a relative reference for a relative path, else a file URI.
func artifactURI(path string) string {
	reference := url.URL{Path: filepath.ToSlash(secrets.Redact(path))}
	if filepath.IsAbs(path) || strings.HasPrefix(reference.Path, "/") {
		// SARIF forbids empty and ".." segments here. A Windows share's server is the host.
		reference.Scheme, reference.Path = "file", filepath.ToSlash(filepath.Clean(reference.Path))
		if share, isShare := strings.CutPrefix(reference.Path, "//"); isShare {
			reference.Host, reference.Path, _ = strings.Cut(share, "/")
		}
		reference.Path = "/" + strings.TrimPrefix(reference.Path, "/")
	}
	return reference.String()
}
