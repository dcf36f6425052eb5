package rules

import (
	"path"
	"strings"
	"unicode"

	"github.com/kerneltap/kerneltap/internal/nb/facts"
	"github.com/kerneltap/kerneltap/internal/nb/lang/shell"
)

// fileMakers is what a notebook may create. It errs towards yes: any use of a file's name, other than to read it, counts.
type fileMakers struct {
	notebook *Notebook
	names    *fileNames

	anything   bool            // something runs whose files cannot be told
	runsScript bool            // a %run of a file that is missing, and that might make any other
	extensions map[string]bool // of the files that are written under computed names
	mentioned  map[string]bool // the words and path components of literals and commands
	whole      map[string]bool // literals and words as clean paths
	written    map[string]bool // the base names given to writers, which may add an extension
}

func findFileMakers(n *Notebook, names *fileNames) *fileMakers {
	m := &fileMakers{
		notebook: n, names: names,
		extensions: map[string]bool{}, mentioned: map[string]bool{}, whole: map[string]bool{}, written: map[string]bool{},
	}
	for i := 0; i < len(n.Code) && !m.anything; i++ {
		cell := &n.Code[i]
		m.addCode(&cell.Facts)
		if code, ok := embeddedR(cell); ok {
			m.addCode(&code)
		} else if cell.Facts.Language == "" || cell.Facts.Unparsed {
			m.mention(cell.Source)
		}
	}
	return m
}

func (m *fileMakers) mayMake(file string) bool {
	base, extension := path.Base(file), path.Ext(file)
	if m.anything || m.mentioned[base] || m.extensions[extension] || m.written[strings.TrimSuffix(base, extension)] {
		return true
	}
	for directory := path.Dir(file); directory != "."; directory = path.Dir(directory) {
		name := path.Base(directory)
		if m.written[name] || m.whole[directory] && fileIsAbsent(m.notebook, directory) {
			return true
		}
	}
	return false
}

func (m *fileMakers) mention(text string) {
	if len(text) <= maxPathLength {
		clean := path.Clean(strings.ReplaceAll(text, `\`, "/"))
		m.whole[clean], m.mentioned[path.Base(clean)] = true, true
	}
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`/\?&=#"'(),`, r) }) {
		m.mentioned[word] = true
	}
}

// mentionNamesIn counts the literals of the names in an expression or a shell word as used.
func (m *fileMakers) mentionNamesIn(text string) {
	for name := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		m.mentionName(name)
	}
}

func (m *fileMakers) mentionName(name string) {
	if text := m.names.literal(facts.Value{Kind: facts.Name, Text: name}); text != "" && len(text) <= maxPathLength && !m.whole[text] {
		m.mention(text)
		m.whole[text] = true
	}
}

func (m *fileMakers) addCode(code *facts.Cell) {
	type place struct {
		text string
		line int
	}
	// A literal that is only given a name is judged by the uses of the name.
	named := map[place]bool{}
	for _, assignment := range code.Assignments {
		if assignment.Value.Kind == facts.Text && m.names.literal(facts.Value{Kind: facts.Name, Text: assignment.Name}) != "" {
			named[place{assignment.Value.Text, assignment.Line}] = true
		} else if assignment.Value.Kind == facts.Name || assignment.Value.Kind == facts.Other && assignment.Value.Call == 0 {
			m.mentionNamesIn(assignment.Value.Text)
		}
	}
	harmless := make([]bool, len(code.Calls)+1)
	for i := range code.Calls {
		call := &code.Calls[i]
		_, reads := fileReadBy(code.Language, call)
		if harmless[i+1] = reads || call.Name == "print" || call.Name == "println"; !harmless[i+1] {
			m.addCall(code, call)
		}
	}
	for _, literal := range code.Strings {
		if !harmless[literal.Call] && (literal.Call > 0 || !named[place{literal.Text, literal.Line}]) {
			m.mention(literal.Text)
		}
	}
	for _, command := range commandsOf(code) {
		m.addCommand(command.Words)
	}
	for _, magic := range code.Magics {
		if script, ok := relativeFile(m.notebook.scriptRunBy(magic)); ok && fileIsAbsent(m.notebook, script) {
			m.runsScript = true
			continue
		}
		m.anything = m.anything || wordListed(" run script perl ruby fs ", magic.Name)
		if magic.Name == "writefile" || magic.Name == "file" || magic.Name == "save" || magic.Name == "store" {
			m.anything = m.anything || wordHasHole(magic.Arguments)
			m.mention(magic.Arguments)
		}
	}
}

func (m *fileMakers) addCall(code *facts.Cell, call *facts.Call) {
	for _, argument := range call.Arguments {
		if keyword := argument.Keyword; strings.HasSuffix(call.Name, ".render") ||
			strings.Contains(keyword, "file") || strings.Contains(keyword, "path") || strings.HasPrefix(keyword, "out") {
			if text := m.names.literal(argument); text != "" && len(text) <= maxPathLength {
				m.written[path.Base(text)] = true
			}
		}
		if argument.Kind == facts.Name {
			m.mentionName(argument.Text)
		} else if argument.Kind == facts.Other && argument.Call == 0 {
			m.mentionNamesIn(argument.Text)
		}
	}
	function := functionName(call.Name)
	switch {
	case bringsFiles(call.Name), startsProcess(call.Name) && len(call.Arguments) == 0:
		m.anything = true
	case function == "urlretrieve" || call.Name == "download.file" || call.Name == "utils.download.file":
		target, _ := call.Positional(1)
		for _, keyword := range [...]string{"filename", "destfile"} {
			if argument, ok := call.Keyword(keyword); ok {
				target = argument
			}
		}
		m.addTarget(target, "")
	case isFileReader(code.Language, call.Name), code.Language == "python" && writesFile(function) && function != "save":
		if target, ok := fileArgument(call); ok {
			m.addTarget(target, function)
		} else if strings.HasPrefix(function, "write_") {
			m.anything = true
		}
	case writesFile(function), strings.HasPrefix(call.Name, "write."), call.Name == "CSV.write", call.Name == "joblib.dump":
		// The file is the first argument of some, and the second of others.
		target, named := call.Keyword("file")
		known := false
		for i, argument := range call.Arguments {
			if !named && i < 2 && argument.Keyword == "" && (argument.Kind == facts.Template || m.names.literal(argument) != "") {
				target, known = argument, true
			}
		}
		if !named && !known {
			target = facts.Value{}
		}
		m.addTarget(target, function)
	}
}

// addTarget records a value that names a file which a function writes.
func (m *fileMakers) addTarget(target facts.Value, function string) {
	text := m.names.literal(target)
	switch extension := path.Ext(target.Text); {
	case function == "write_text" || function == "write_bytes":
		m.anything = true // the file is the receiver
	case text != "" && len(text) <= maxPathLength:
		m.written[path.Base(text)] = true
	case target.Kind == facts.Template && extension != "" && !wordHasHole(extension):
		m.extensions[extension] = true
	case wordListed(" savefig save_fig ggsave imwrite imsave ", function):
		for _, image := range [...]string{".png", ".jpg", ".jpeg", ".svg", ".pdf", ".tif", ".tiff", ".bmp", ".gif"} {
			m.extensions[image] = true
		}
	default:
		m.anything = true
	}
}

// bringsFiles reports whether a function's name says that it brings in files that it need not name.
func bringsFiles(function string) bool {
	switch function {
	case "nltk.download", "google.colab.files.download", "download.file", "utils.download.file":
		return false
	case "source", "include", "exec", "file.copy", "file.rename", "cp", "mv", "os.rename", "os.replace", "os.symlink", "dbutils.notebook.run":
		return true
	}
	name := strings.ToLower(functionName(function))
	if strings.HasPrefix(function, "sklearn.") || strings.Contains(function, ".str.") || wordListed(" fetchall fetchone fetchmany ", name) {
		return false
	}
	for _, part := range [...]string{"download", "upload", "fetch", "unzip", "untar", "unpack", "decompress", "extractall", "archive", "clone_", "get_file", "getcontentfile"} {
		if strings.Contains(name, part) {
			return true
		}
	}
	return strings.HasPrefix(function, "shutil.") && name != "rmtree" || strings.HasPrefix(function, "dbutils.fs.") ||
		name == "extract" || name == "mount" || name == "clone" && strings.Contains(function, ".") && strings.Contains(strings.ToLower(function), "git")
}

func (m *fileMakers) addCommand(words []string) {
	for i := 1; i < len(words); i++ {
		if shell.IsRedirection(words[i-1]) && strings.Contains(words[i-1], ">") {
			m.mention(words[i])
			m.anything = m.anything || wordHasHole(words[i])
		}
	}
	program, arguments := commandProgram(words)
	if _, installs := installerOf(program); installs ||
		wordListed(" ls dir cat head tail wc echo printf pwd cd du df free file grep cut sort uniq rm chmod which tree date export nvidia-smi nvcc ", program) || program == "" {
		return
	}
	if !wordListed(" wget curl mkdir touch tee ", program) {
		m.anything = true
		return
	}
	for _, word := range arguments {
		m.mention(word)
		m.anything = m.anything || wordHasHole(word) || strings.ContainsAny(word, "*[") ||
			wordListed(" -r --recursive -m --mirror -i --input-file --content-disposition --trust-server-names ", word) ||
			strings.HasPrefix(word, "-") && strings.Contains(word, "J")
	}
}
