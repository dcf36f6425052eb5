package ipynb

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/internal/base/fault"
)

// The causes of a refusal.
var (
	ErrNotNotebook = errors.New("not a notebook")
	ErrInvalidJSON = errors.New("invalid JSON")
	ErrTooLarge    = errors.New("too large")
)

const (
	giveNotebook = "give an .ipynb file saved by Jupyter or another notebook editor"
	restoreIt    = "restore it from version control or .ipynb_checkpoints"
)

// refusal has a cause for programs and a whole message for people.
type refusal struct {
	cause   error
	message string
}

func (r *refusal) Error() string { return r.message }
func (r *refusal) Unwrap() error { return r.cause }

func refuse(cause error, format string, args ...any) error {
	return &refusal{cause, fmt.Sprintf(format, args...)}
}

// Coded gives an error of Read its code.
func Coded(err error) error {
	switch {
	case errors.Is(err, ErrInvalidJSON):
		return fault.Of(err, fault.InvalidJSON)
	case errors.Is(err, ErrTooLarge):
		return fault.Of(err, fault.TooLarge)
	}
	return fault.Of(err, fault.NotNotebook)
}

var signatures = [...]struct{ prefix, message string }{
	{"PK\x03\x04", "a zip archive, not a notebook; unpack it and give the .ipynb file inside"},
	{"PK\x05\x06", "an empty zip archive, not a notebook; " + giveNotebook},
	{"\x1f\x8b", "a gzip file, not a notebook; unpack it with gunzip first"},
	{"\xfd7zXZ", "an xz file, not a notebook; unpack it first"},
	{"\x28\xb5\x2f\xfd", "a Zstandard file, not a notebook; unpack it first"},
	{"BZh", "a bzip2 file, not a notebook; unpack it first"},
	{"%PDF-", "a PDF, not a notebook; give the .ipynb file that it was exported from"},
	{"\x89PNG", "a PNG image, not a notebook; " + giveNotebook},
	{"\xff\xd8\xff", "a JPEG image, not a notebook; " + giveNotebook},
	{"\x00\x05\x16\x07", "a macOS resource file, not a notebook; give the file of the same name without the leading ._"},
	{"\x00GITCRYPT", "encrypted by git-crypt; run `git-crypt unlock` first"},
}

func refuseBinary(data []byte) error {
	for _, s := range signatures {
		if bytes.HasPrefix(data, []byte(s.prefix)) {
			return refuse(ErrNotNotebook, "this is %s", s.message)
		}
	}
	return nil
}

// refuseNonObject names a text that does not begin as a JSON object.
func (d *Document) refuseNonObject() error {
	s := scanner{data: d.text}
	first := s.peek()
	start := s.pos
	head := string(d.text[start:min(len(d.text), start+4096)])
	has := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains("\n"+head, part) })
	}
	it := func(message string) error { return refuse(ErrNotNotebook, "%s", message) }
	switch {
	case head == "":
		return it("the file is empty; " + restoreIt + ", or save it again from the editor")
	case strings.Trim(head, "\x00") == "":
		return it("the file begins with nothing but zero bytes, as after a crash during a save; " + restoreIt)
	case has("\x00"):
		return it("this is a binary file, not a notebook; " + giveNotebook)
	case isConflictMarker(d.text[start:]):
		return d.refuseConflict(start)
	case strings.HasPrefix(head, "version https://git-lfs"), strings.HasPrefix(head, "version https://hawser"):
		return it("this is a Git LFS pointer, not the notebook itself; run `git lfs pull` to fetch it")
	case len(head) < 200 && has("\nNot Found", "\n400: ", "\n401: ", "\n403: ", "\n404: ", "\n429: ", "\n500: "):
		return it("this is a web server's error message, not a notebook; check the address and your access, and download it again")
	case strings.HasPrefix(head, "/annex/objects/"):
		return it("this is a git-annex pointer, not the notebook itself; run `git annex get` on it")
	case first == '<' && has("<VSCode.Cell"), strings.HasPrefix(head, "<?xml") && !has("<html"):
		return it("this is XML, not a notebook; " + giveNotebook)
	case first == '<':
		return it("this is a web page (HTML), not a notebook; download the raw .ipynb file instead (on GitHub, the Raw button)")
	case has("\n# Databricks notebook source", "\n-- Databricks notebook source", "\n// Databricks notebook source"):
		return it("this is a Databricks source file, not an .ipynb notebook; export it from Databricks as an IPython notebook")
	case has("\nimport marimo"):
		return it("this is a marimo script, not an .ipynb notebook; convert it with `marimo export ipynb`")
	case has("jupytext:", "\n# %%", "\n#%%", "\n# In[", "\n```{"):
		return it("this is a notebook saved as a script or Markdown (Jupytext style), not as JSON; convert it with `jupytext --to ipynb`")
	}
	s.skip()
	switch {
	case s.err == nil && s.peek() == 0 && first == '"' && has(`\"cells\"`):
		return it("this is a notebook that was encoded as JSON twice; write its text to the file as it is")
	case s.err == nil && s.peek() == 0:
		return it("this is JSON, but not an object with cells as a notebook is; " + giveNotebook)
	case s.err != nil && s.err.problem == tooDeep:
		return d.refuseSyntax(s.err)
	case has("\nimport ", "\nfrom ", "\ndef ", "\nclass ", "\nprint(", "\n#!/usr/bin/env python"):
		return it("this is a Python script, not a notebook; convert it with `jupytext --to ipynb`, or give the .ipynb file")
	case first == '[' && s.err != nil:
		return d.refuseSyntax(s.err)
	case has("\"nbformat\"", "\"cell_type\""):
		return d.refuseSyntax(&syntaxError{start, "other text comes before the opening {"})
	}
	return refuse(ErrInvalidJSON, "this is plain text, not a notebook, which is JSON; %s", giveNotebook)
}

func isConflictMarker(line []byte) bool {
	return len(line) >= 7 && strings.IndexByte("<=>|", line[0]) >= 0 && bytes.Count(line[:7], line[:1]) == 7
}

func (d *Document) refuseConflict(offset int) error {
	line, _ := d.position(offset)
	return refuse(ErrInvalidJSON, "the file has git conflict markers, first at line %d; finish the merge "+
		"(`nbdime mergetool`, or `git checkout --ours` or `--theirs`) and save it again", line)
}

func (d *Document) refuseSyntax(err *syntaxError) error {
	rest := d.text[err.offset:]
	if isConflictMarker(rest) {
		return d.refuseConflict(err.offset)
	}
	line, column := d.position(err.offset)
	switch {
	case err.problem == tooDeep:
		return refuse(ErrInvalidJSON, "the JSON cannot be read at line %d, column %d: %s; remove that value", line, column, tooDeep)
	case endsEarly(rest):
		return refuse(ErrInvalidJSON, "the JSON is cut short at line %d, column %d, as after an interrupted save or download; "+
			"download it again, or %s", line, column, restoreIt)
	}
	return refuse(ErrInvalidJSON, "the JSON is not valid at line %d, column %d: %s; correct it in a text editor, or %s",
		line, column, err.problem, restoreIt)
}

// endsEarly reports whether all that is left could be the start of a number or a word.
func endsEarly(rest []byte) bool {
	if len(rest) > 32 {
		return false
	}
	if len(bytes.Trim(rest, "0123456789+-.eE")) == 0 {
		return true
	}
	return slices.ContainsFunc([]string{"null", "true", "false"}, func(word string) bool { return strings.HasPrefix(word, string(rest)) })
}

// refuseShape names valid JSON that is no notebook.
func (r *reader) refuseShape() error {
	has := func(key string) bool { return slices.Contains(r.firstKeys, key) }
	it := func(message string) error { return refuse(ErrNotNotebook, "%s", message) }
	typed := slices.ContainsFunc(r.notes, func(n cellNotes) bool { return n.seen&(keyType|keyCount|keyOutputs) != 0 })
	listed := r.seen&(keyCells|keyWorksheets) != 0
	switch {
	case r.major == 1:
		return it("this notebook is in format 1, which is not read; convert it with `jupyter nbconvert --to notebook`")
	case typed, listed && len(r.cells) == 0 && (r.major != 0 || r.seen&keyMetadata != 0):
		return nil
	case len(r.cells) > 0:
		return it(`this is JSON, but none of its "cells" has a "cell_type"; ` + giveNotebook)
	case r.major > knownMajor:
		return refuse(ErrNotNotebook, `this notebook is in format %d and has no "cells"; save it as format 4`, r.major)
	case r.major == knownMajor, r.major != 0 && r.strayKey != 0:
		return it(`this notebook has no "cells"; ` + restoreIt)
	case r.major != 0:
		return nil // an old notebook without worksheets is an empty one
	case has("paragraphs"):
		return it("this is a Zeppelin note, not a Jupyter notebook; export it from Zeppelin as .ipynb")
	case has("commands") && has("version"):
		return it("this is a Databricks archive entry, not an .ipynb notebook; export it from Databricks as an IPython notebook")
	case has("content") && has("path"), has("payload"):
		return it("this is a web API's reply about a file, not the notebook itself; download the raw .ipynb file")
	case has("shell_port"):
		return it("this is a kernel's connection file, not a notebook; " + giveNotebook)
	}
	return it(`this is JSON, but it has no "cells" as a notebook does; ` + giveNotebook)
}
