// Package evidence keeps a notebook's exact bytes with a REP v1 (Research Evidence Protocol)
// record of what was found in it, and checks such a record later.
package evidence

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/nb/ipynb"
	"github.com/kerneltap/kerneltap/internal/nb/project"
	"github.com/kerneltap/kerneltap/notebook"
)

// maxFileBytes is the largest file that a REP v1 record can describe.
const maxFileBytes = 100 << 20

// Source is one read of a notebook, and where it lies.
type Source struct {
	Path         string // as shown: slash-separated, and relative to the workspace when inside it
	Data         []byte
	Analysis     notebook.Analysis
	Files        fs.FS
	FilesPath    string   // the notebook's path in Files
	Declarations []string // paths in Files
}

// Capture is the state of a notebook and of its environment files at one time.
type Capture struct {
	Notebook    NotebookFile      `json:"notebook"`
	Analysis    notebook.Analysis `json:"analysis"`
	Environment []File            `json:"environment"`
	CapturedAt  string            `json:"capturedAt"` // RFC 3339, in UTC
	Warnings    []string          `json:"warnings"`
	// Replay is not in the JSON, which comes back from callers: a card takes a verdict only from the store.
	Replay *Replay `json:"-"`
}

// NotebookFile identifies the notebook's bytes.
type NotebookFile struct {
	Path   string `json:"path"`
	Bytes  int64  `json:"bytes"`
	SHA256 string `json:"sha256"`
	Format int    `json:"nbformat"`
}

// File identifies an environment file's bytes.
type File struct {
	Path   string `json:"path"`
	Bytes  int64  `json:"bytes"`
	SHA256 string `json:"sha256"`
}

// NewCapture hashes the notebook's bytes and its environment files. It writes nothing.
func NewCapture(source Source, now time.Time) Capture {
	capture := Capture{
		Notebook:    NotebookFile{validText(source.Path), int64(len(source.Data)), digest(source.Data), source.Analysis.Format},
		Analysis:    source.Analysis,
		Environment: []File{},
		CapturedAt:  Timestamp(now),
		Warnings:    []string{},
	}
	warn := func(format string, args ...any) {
		capture.Warnings = append(capture.Warnings, validText(fmt.Sprintf(format, args...)))
	}
	if capture.Notebook.Path != source.Path {
		warn("The notebook's path is not valid UTF-8, so verify will not find the file. Rename it and capture again.")
	}
	for _, name := range source.Declarations {
		shown := validText(shownPath(source.Path, source.FilesPath, name))
		sum, size, err := digestFile(source.Files, name)
		if err != nil {
			warn("The environment file %s is left out: %v.", shown, fault.Cause(err))
			continue
		}
		capture.Environment = append(capture.Environment, File{shown, size, sum})
	}
	if len(source.Declarations) == 0 && !declaresInline(source.Data) {
		warn("No environment declaration was found beside or above the notebook. Add one, such as %s, so that others can install the same packages.",
			usualDeclaration(source.Analysis.Kernel.Language))
	}
	if slices.ContainsFunc(source.Analysis.Issues, func(issue notebook.Issue) bool { return issue.Code == "secret" }) {
		warn("The notebook holds a credential, and a stored copy keeps its exact bytes. Do not share or commit the evidence store.")
	}
	return capture
}

// Timestamp spells a time as CapturedAt does.
func Timestamp(at time.Time) string { return at.UTC().Format("2006-01-02T15:04:05.000Z") }

// declaresInline reports whether a notebook has a PEP 723 block.
func declaresInline(data []byte) bool {
	document, err := ipynb.Read(data)
	if err != nil {
		return false
	}
	script, _ := project.FindScript(document.CodeSources())
	return script != nil
}

func usualDeclaration(language string) string {
	switch strings.ToLower(language) {
	case "r":
		return "renv.lock"
	case "julia":
		return "Project.toml"
	}
	return "requirements.txt or pyproject.toml"
}

// shownPath spells the path of a notebook's neighbour in the way that the notebook's own is shown.
func shownPath(shownNotebook, notebookPath, neighbour string) string {
	relative, err := filepath.Rel(filepath.FromSlash(path.Dir(notebookPath)), filepath.FromSlash(neighbour))
	if err != nil {
		return neighbour
	}
	return filepath.ToSlash(filepath.Join(filepath.Dir(filepath.FromSlash(shownNotebook)), relative))
}

func validText(text string) string {
	return strings.ToValidUTF8(text, "\uFFFD")
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

func isDigest(text string) bool {
	return len(text) == 2*sha256.Size && isHex(text)
}

func isHex(text string) bool {
	return strings.Trim(text, "0123456789abcdef") == ""
}

var (
	errNotRegular = errors.New("it is not a regular file")
	errTooLarge   = errors.New("it is too large")
)

// copyFile copies a regular file of at most limit bytes. It looks first, as opening a pipe would block.
func copyFile(to io.Writer, files fs.FS, name string, limit int64) (int64, error) {
	switch info, err := fs.Stat(files, name); {
	case err != nil:
		return 0, err
	case !info.Mode().IsRegular():
		return 0, errNotRegular
	case info.Size() > limit:
		return 0, errTooLarge
	}
	file, err := files.Open(name)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	size, err := io.Copy(to, io.LimitReader(file, limit+1))
	if size > limit {
		return 0, errTooLarge
	}
	return size, err
}

func digestFile(files fs.FS, name string) (sum string, size int64, err error) {
	hash := sha256.New()
	size, err = copyFile(hash, files, name, maxFileBytes)
	return hex.EncodeToString(hash.Sum(nil)), size, err
}
