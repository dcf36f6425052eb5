package ipynb

import (
	"cmp"
	"strings"
)

// metadata is what a notebook's metadata says of its kernel and origin.
type metadata struct {
	span
	kernelName, displayName string
	version                 string
	platform                string

	// The places that may name the language.
	databricks, kernelspec, languageInfo, legacy string
}

func (r *reader) readMetadata() {
	m := &r.metadata
	m.start = int32(r.pos)
	defer func() { m.end = int32(r.pos) }()
	r.wantObject(`"metadata" that is not an object`, func(key []byte) {
		switch string(key) {
		case "kernelspec":
			r.wantObject(`a "kernelspec" that is not an object`, func(key []byte) {
				switch string(key) {
				case "name":
					m.kernelName = r.word()
				case "display_name":
					m.displayName = r.word()
				case "language":
					m.kernelspec = r.word()
				default:
					r.skip()
				}
			})
		case "language_info":
			r.wantObject(`a "language_info" that is not an object`, func(key []byte) {
				switch string(key) {
				case "name":
					m.languageInfo = r.word()
				case "version":
					m.version = r.word()
				default:
					r.skip()
				}
			})
		case "kernel_info":
			m.kernelName = cmp.Or(m.kernelName, r.field("name"))
		case "language":
			m.legacy = r.word()
		case "application/vnd.databricks.v1+notebook":
			m.platform, m.databricks = "databricks", r.field("language")
		case "kaggle":
			r.notePlatform("kaggle")
		case "colab":
			r.notePlatform("colab")
		case "deepnote", "deepnote_notebook_id", "deepnote_execution_queue":
			r.notePlatform("deepnote")
		default:
			r.skip()
		}
	})
}

// notePlatform skips a value that only one platform writes. Notebooks keep such keys when they
// move: Databricks changes what the code means, so it wins, and Colab's are the most often left over.
func (r *reader) notePlatform(name string) {
	if m := &r.metadata; m.platform == "" || m.platform == "colab" || name == "databricks" {
		m.platform = name
	}
	r.skip()
}

func (r *reader) wantObject(defect string, read func(key []byte)) {
	offset := r.pos
	if !r.members(read) {
		r.defects.add(defect, r.cell, offset)
	}
}

// field reads an object for one of its strings.
func (r *reader) field(name string) (value string) {
	r.members(func(key []byte) {
		if string(key) == name {
			value = r.word()
		} else {
			r.skip()
		}
	})
	return value
}

func (r *reader) readCellMetadata(cell *Cell, notes *cellNotes) {
	mark := func(language string) { notes.language = cmp.Or(notes.language, language) }
	r.wantObject(`"metadata" that is not an object`, func(key []byte) {
		switch string(key) {
		case "tags":
			r.elements(func() {
				if tag := r.word(); tag != "" && len(cell.Tags) < maxTags {
					cell.Tags = append(cell.Tags, tag)
				}
			})
		case "vscode":
			// Polyglot notebooks say "polyglot-notebook" here, and the real language in their own key.
			if id := r.field("languageId"); !strings.HasPrefix(id, "polyglot") {
				mark(strings.TrimPrefix(id, "dotnet-interactive."))
			}
		case "dotnet_interactive", "microsoft":
			mark(r.field("language"))
		case "language":
			mark(r.word())
		case "pycharm":
			if strings.HasPrefix(r.field("name"), "#%% sql") {
				mark("sql")
			}
		case "SqlCellData":
			mark("sql")
			r.skip()
		case "deepnote_cell_type":
			kind := r.word()
			cell.Generated = kind != "" && kind != Code && kind != "sql"
			if kind == "sql" {
				mark(kind)
			}
			if r.metadata.platform == "" {
				r.metadata.platform = "deepnote"
			}
		case "_uuid", "_cell_guid":
			if r.metadata.platform == "" {
				r.metadata.platform = "kaggle"
			}
			r.skip()
		case "application/vnd.databricks.v1+cell":
			r.notePlatform("databricks")
		default:
			r.skip()
		}
	})
}

// describe sets the kernel, language and platform of doc.
func (m *metadata) describe(doc *Document, found *defects) {
	doc.Platform, doc.metadata = m.platform, m.span
	doc.Kernel = Kernel{Name: m.kernelName, DisplayName: m.displayName, Version: m.version}
	for _, name := range [...]string{m.databricks, m.kernelspec, m.languageInfo, m.legacy} {
		if doc.Language = canonicalLanguage(name); doc.Language != "" {
			doc.Kernel.Language = name
			break
		}
	}
	doc.Language = cmp.Or(doc.Language, languageOfKernel(m.kernelName), "python")

	// Kernels of other languages often call themselves by two names, such as "sage" and "python".
	other := canonicalLanguage(m.languageInfo)
	if other != doc.Language && isMainLanguage(other) && isMainLanguage(doc.Language) {
		found.add("metadata that names both "+doc.Language+" and "+other+" (read as "+doc.Language+")", 0, 0)
		doc.Kernel.Version = ""
	}
}
