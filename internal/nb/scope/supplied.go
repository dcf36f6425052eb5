package scope

import "strings"

const builtinNames = `ArithmeticError AssertionError AttributeError BaseException BaseExceptionGroup BlockingIOError
BrokenPipeError BufferError BytesWarning ChildProcessError ConnectionAbortedError ConnectionError ConnectionRefusedError
ConnectionResetError DeprecationWarning EOFError Ellipsis EncodingWarning EnvironmentError Exception ExceptionGroup False
FileExistsError FileNotFoundError FloatingPointError FutureWarning GeneratorExit IOError ImportError ImportWarning
IndentationError IndexError InterruptedError IsADirectoryError KeyError KeyboardInterrupt LookupError MemoryError
ModuleNotFoundError NameError None NotADirectoryError NotImplemented NotImplementedError OSError OverflowError
PendingDeprecationWarning PermissionError ProcessLookupError PythonFinalizationError RecursionError ReferenceError
ResourceWarning RuntimeError RuntimeWarning StopAsyncIteration StopIteration SyntaxError SyntaxWarning SystemError SystemExit
TabError TimeoutError True TypeError UnboundLocalError UnicodeDecodeError UnicodeEncodeError UnicodeError
UnicodeTranslateError UnicodeWarning UserWarning ValueError Warning WindowsError ZeroDivisionError _IncompleteInputError
__annotations__ __build_class__ __builtins__ __debug__ __doc__ __import__ __loader__ __name__ __package__ __spec__
abs aiter all anext any ascii bin bool breakpoint bytearray bytes callable chr classmethod compile complex copyright credits
delattr dict dir divmod enumerate eval exec exit filter float format frozenset getattr globals hasattr hash help hex id input
int isinstance issubclass iter len license list locals map max memoryview min next object oct open ord pow print property
quit range repr reversed round set setattr slice sorted staticmethod str sum super tuple type vars zip`

// The last four are from ipykernel's debugger, Jupyter Server and VS Code.
const ipythonNames = `In Out _ __ ___ _i _ii _iii _ih _oh _dh _exit_code __IPYTHON__ __builtin__ display get_ipython
execfile runfile __session__ __vsc_ipynb_file__`

var (
	everywhere = setOf(builtinNames + " " + ipythonNames)
	inPython2  = setOf("StandardError apply basestring buffer cmp coerce file intern long raw_input reduce reload unichr unicode xrange")
	byPlatform = map[string]map[string]bool{
		"databricks": setOf("spark sc sqlContext sql table udf dbutils displayHTML getArgument _sqldf"),
		"synapse":    setOf("spark sc sqlContext displayHTML mssparkutils notebookutils"),
		"spark":      setOf("spark sc sqlContext"),
		"deepnote":   setOf("_dntk _deepnote_execute_sql _deepnote_run_altair"),
	}
)

// Supplied reports whether a name needs no definition: a builtin, or one that IPython or the
// platform ("databricks", "deepnote", ...) puts in every namespace.
func Supplied(name, platform string) bool {
	return everywhere[name] || byPlatform[platform][name] || isHistory(name)
}

// SuppliedByPython2 reports whether a name is a builtin that Python 3 has dropped.
func SuppliedByPython2(name string) bool { return inPython2[name] }

// isHistory reports whether a name is a numbered output or input, such as _7 or _i7.
func isHistory(name string) bool {
	number, ok := strings.CutPrefix(name, "_")
	number = strings.TrimPrefix(number, "i")
	return ok && number != "" && strings.Trim(number, "0123456789") == ""
}

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}
