//go:build unix

package e2e

// dialect is what the suite's person types, in one language.
type dialect struct {
	define   string // x, which is 42, and df, which has 1,000 rows whose prices are 0 to 999
	traps    string // values that count in `touched` each time that their code runs
	state    string // prints all that looking must leave alone, after a cell whose value was 7
	print    string // prints "the sum is 42"
	fail     string // raises an error that says "boom"
	plot     string // shows one picture
	figure   string // makes fig without showing it
	assign   string // sets %s to 1
	slowFail string // prints "go", and fails once the file %q exists
	forever  string // prints "go", and never ends
}

var python = dialect{
	define: "import pandas, random, time, os\nrandom.seed(1)\nx, df = 42, pandas.DataFrame({'price': range(1000)})",
	traps: `touched = []
class Trap:
    def __len__(self): touched.append('len')
    def __repr__(self): touched.append('repr')
    def __getattr__(self, name): touched.append(name)
trap = Trap()`,
	state:    "print(_, touched, hash(random.getstate()[1]), sorted(n for n in globals() if not n.lstrip('_i').isdigit()))",
	print:    "print('the sum is', x)",
	fail:     "raise ValueError('boom')",
	plot:     "import matplotlib.pyplot as plt\nplt.plot([1, 3, 2])\nplt.show()",
	figure:   "from matplotlib.figure import Figure\nfig = Figure()\nfig.add_subplot().plot([1, 2]);",
	assign:   "%s = 1",
	slowFail: "print('go', flush=True)\nwhile not os.path.exists(%q): time.sleep(0.01)\nraise ValueError('boom')",
	forever:  "print('go', flush=True)\nwhile True: time.sleep(0.01)",
}

var rLanguage = dialect{
	define: "set.seed(1); x <- 42; df <- data.frame(price = 0:999)",
	traps: `touched <- 0
touch <- function(...) touched <<- touched + 1
delayedAssign("promised", touch()); makeActiveBinding("active", touch, globalenv())
length.trap <- format.trap <- print.trap <- dim.trap <- touch
trap <- structure(list(1), class = "trap")`,
	state:    "cat(.Last.value, touched, sum(as.numeric(.Random.seed)), ls(all.names = TRUE), search())",
	print:    "cat('the sum is', x)",
	fail:     "stop('boom')",
	plot:     "plot(c(1, 3, 2))",
	figure:   "fig <- ggplot2::ggplot(df, ggplot2::aes(price)) + ggplot2::geom_histogram(bins = 5)",
	assign:   "%s <- 1",
	slowFail: "message('go'); while (!file.exists(%q)) Sys.sleep(0.01); stop('boom')",
	forever:  "message('go'); repeat Sys.sleep(0.01)",
}

var typescript = dialect{
	define: "var x = 42",
	traps:  "var touched = 0; var trap = { get size() { return ++touched } }",
	state:  "console.log(touched, Object.keys(globalThis).sort().join())",
	print:  "console.log('the sum is', x)",
	fail:   "throw new Error('boom')",
	plot: `await Deno.jupyter.broadcast("display_data", {metadata: {}, data: {"image/png":
		"iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg=="}})`,
	figure: "var fig = 1",
	assign: "var %s = 1",
	slowFail: `console.log('go');
while (!(await Deno.stat(%q).catch(() => false))) await new Promise((wake) => setTimeout(wake, 10));
throw new Error('boom')`,
}
