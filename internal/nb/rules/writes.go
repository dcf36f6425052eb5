package rules

import (
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/internal/nb/facts"
	"github.com/kerneltap/kerneltap/internal/nb/lang/shell"
)

// Write is a place that writes, moves or removes files, or installs packages.
type Write struct {
	Cell int
	What string // such as "df.to_csv out.csv"; not redacted
}

// Writes lists those that the code plainly shows. It may do others through any function.
func Writes(n *Notebook) (writes []Write) {
	names, seen := fileNames{notebook: n}, map[Write]bool{}
	for i := range n.Code {
		cell := &n.Code[i]
		add := func(words ...string) {
			if write := (Write{cell.Number, strings.TrimSpace(strings.Join(words, " "))}); !seen[write] {
				writes, seen[write] = append(writes, write), true
			}
		}
		for j := range cell.Facts.Calls {
			if call := &cell.Facts.Calls[j]; changesFiles(call) {
				add(strings.TrimPrefix(call.Name, "."), fileGiven(call, &names))
			}
		}
		for _, command := range commandsOf(&cell.Facts) {
			if commandChangesFiles(command.Words) {
				add(command.Words...)
			}
		}
		for _, magic := range cell.Facts.Magics {
			if wordListed(" writefile file save store ", magic.Name) {
				add("%"+magic.Name, magic.Arguments)
			}
		}
	}
	return writes
}

func changesFiles(call *facts.Call) bool {
	function := functionName(call.Name)
	if _, hasFile := fileArgument(call); writesFile(function) {
		return hasFile || !strings.HasPrefix(function, "to_") // without one, to_csv returns text
	}
	return opensToWrite(call) || strings.HasPrefix(call.Name, "write.") ||
		wordListed(" unlink rmdir rmtree mkdir makedirs touch urlretrieve extractall to_sql ", function) ||
		wordListed(" os.remove os.removedirs os.rename os.replace os.truncate shutil.move shutil.copy shutil.copy2 shutil.copyfile shutil.copytree"+
			" joblib.dump CSV.write file.remove file.rename file.copy file.create dir.create download.file install.packages sink png pdf jpeg ", call.Name)
}

// fileGiven returns the first literal among a call's first two arguments, or one that is passed as a file.
func fileGiven(call *facts.Call, names *fileNames) string {
	for i, argument := range call.Arguments {
		isFile := i < 2 && argument.Keyword == "" || wordListed(" file filename fname path path_or_buf destfile ", argument.Keyword)
		switch text := names.literal(argument); {
		case !isFile, strings.HasPrefix(functionName(call.Name), "write_text"), i == 1 && opensToWrite(call):
		case argument.Kind == facts.Template:
			return argument.Text
		case text != "":
			return text
		}
	}
	return ""
}

func commandChangesFiles(words []string) bool {
	for i := 1; i < len(words); i++ {
		if shell.IsRedirection(words[i-1]) && strings.HasSuffix(words[i-1], ">") && words[i] != "/dev/null" {
			return true
		}
	}
	program, arguments := commandProgram(words)
	_, isInstaller := installerOf(program)
	return wordListed(" rm rmdir mv cp mkdir touch tee ln dd wget curl unzip tar gunzip gzip rsync ", program) ||
		(isInstaller || program == "git") && slices.ContainsFunc(arguments, func(word string) bool {
			return wordListed(" install uninstall add remove clone pull checkout reset clean ", word)
		})
}
