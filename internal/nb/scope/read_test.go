package scope

import (
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/nb/lang/python"
)

// spell writes effects as words: "x" is a use, "=x" a definition, "-x" a deletion, "~x" a change,
// "*" opens and "0" resets. After them "?" is conditional, "!" guarded, and {...} a body.
func spell(effects []Effect) string {
	words := make([]string, 0, len(effects))
	for _, e := range effects {
		word := [...]string{Use: e.Name, Define: "=" + e.Name, Delete: "-" + e.Name, Change: "~" + e.Name, Open: "*", Reset: "0"}[e.Kind]
		if e.Is(Conditional) {
			word += "?"
		}
		if e.Is(Guarded) {
			word += "!"
		}
		if e.Body != nil {
			word += "{" + spell(e.Body.Effects) + "}"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

// check takes lines of "source → effects", with ⏎ for a new line in the source.
func check(t *testing.T, dialect python.Dialect, table string) {
	t.Helper()
	for row := range strings.Lines(strings.TrimSpace(table)) {
		source, want, _ := strings.Cut(row, "→")
		source = strings.ReplaceAll(strings.TrimSpace(source), "⏎", "\n")
		cell := Read(source, dialect)
		if got := spell(cell.Effects); got != strings.TrimSpace(want) || cell.Malformed {
			t.Errorf("%q gives %q (malformed: %v), want %q", source, got, cell.Malformed, strings.TrimSpace(want))
		}
	}
}

func TestOrderOfEvaluation(t *testing.T) {
	check(t, python.IPython, `
		x = x + 1 → x =x
		a = b[i] = c → c =a b i ~b
		a, (b, *c), [d] = e → e =a =b =c =d
		x += y → x y =x
		x: T = v → v =x T
		x: T → T
		o.a: T → o T
		a if b else c if d else e → b a? d? c? e?
		a and b or c → a b? c?
		del a, (b, c[0]) → a -a b -b c ~c
		import a.b, c.d as e; from . import (f as g, h,) → =a =e =g =h
		f(k=v, *a, **b).c[d:e, ::g] → f v a b d e g
		f"{a!r:>{w}} {b=} {{c}}" 'd' → a w b
		assert a, b → a b?
		with a as b, c as (d, e): f → a =b c =d =e f
		with (a as b, c): pass → a =b c
		with (a, b) as c: pass → a b =c
		for a in b: c⏎else: d → b =a? c? d?
		if a: b⏎elif c: d⏎else: e → a b? c? d? e?
		try: a⏎except E as e: e⏎finally: z → a? E? =e? e? -e? z
		await a → a
		ﬁ = 1 → =fi
	`)
}

func TestScopes(t *testing.T) {
	check(t, python.IPython, `
		@d⏎def f(a: A, /, b=c, *e, g, **h) -> R: return a + b + k → d A c R =f{k}
		def f():⏎ print(x)⏎ x = 1 → =f{print}
		def f():⏎ x: T⏎ return x → =f{T!}
		def f():⏎ global n⏎ n += 1 → =f{n =n}
		def f(x):⏎ def g():⏎  global x⏎  return lambda: x → =f{x?!}
		def f():⏎ x = 1⏎ def g():⏎  nonlocal x⏎  x = y → =f{y?}
		def f():⏎ if a: return⏎ b → =f{a b?}
		f = lambda a, b=c: a + d → c =f{d}
		g(lambda a: a + b) → g b?
		o.f = lambda: a → a?! o ~o
		(a) += b → a b =a
		def f():⏎ (a): T⏎ a → =f{T! a}
		class C[__T]:⏎ a = __T → =C{}
		class B:⏎ class C[__T]: a = __T → =B{}
		t = {1: lambda: b} → b?! =t
		class C(B, m=M):⏎ a = a⏎ b = a⏎ def f(self): return b → B M a =C{b?}
		class C:⏎ def __init__(self): a; __class__⏎ n = __qualname__ → =C{a}
		class C:⏎ a = 1⏎ b = [a for _ in a] → a? =C{}
		class C:⏎ global g⏎ g = 1 → =g =C{}
		def f(a, b):⏎ class C:⏎  a = a + b → =f{a}
		class _C:⏎ def f(self): return __p, __d__ → =_C{_C__p? __d__?}
		[x for x in x] → x
		{k: v for k in a for j in k if c} → a c? v?
		[y := x for x in a] → a =y?
		def f(): return [y := x for x in a], y → =f{a}
		g = (f(x) for x in a) → a f?! =g
		def f[T: B, *U](a: T = T) -> U: return T → B! T =f{}
		class C[T](B[T]):⏎ def f(self): return T → B =C{}
		type A[T] = list[T] → list! =A
		match = type = case = 1; match(case); type[match] → =match =type =case match case type match
		match a, b:⏎ case [c, *_] | P(d, e=f) as g if h: pass⏎ case {"k": i, K.v: -1, **j}: pass → a b =c? P? =d? =f? =g? h? =i? K? =j?
	`)
}

func TestGuards(t *testing.T) {
	check(t, python.IPython, `
		try: a⏎except NameError: a = 1 → a?! NameError? =a?
		try: a⏎except: b → a?! b?
		try: a⏎except KeyError: pass → a? KeyError?
		with suppress(NameError): del a → suppress NameError a?! -a?
		if "a" in globals(): a → globals a?!
		"a" in dir() and a → dir a?!
		if False: a⏎else: b → a?! b?
		from __future__ import annotations⏎def f(a: A): pass → =annotations A! =f{}
		for i in r:⏎ if i: last⏎ last = 1 → r =i? i? last?! =last?
		for i in r:⏎ last⏎ last = 1 → r =i? last? =last?
		for i in r:⏎ if i: n += 1 → r =i? i? n? =n?
		while a or b:⏎ b = 1 → a b?! =b?
		while a:⏎ if c:⏎  b = 1⏎  continue⏎ d⏎ d = 1 → a c? =b? d?! =d?
	`)
}

func TestChanges(t *testing.T) {
	check(t, python.IPython, `
		a.b[c].d = e → e a c ~a
		a[0] += b → a b ~a
		f().a = 1 → f
		a.append(b) → a b ~a
		[a.add(b) for b in c] → c a? ~a?
		a = a.append(b) → a b =a
		a.append(b, ignore_index=True) → a b
		a["k"].fillna(0, inplace=True) → a ~a
		a.drop(b, inplace=False); a.copy().sort(); a.sort_values() → a b a a
		h = m.fit(x) → m x ~m =h
		r = m.fit() → m =r
		nn.ReLU(inplace=True) → nn
		np.append(a, 1); os.remove(a); np.sort(a) → np a os a np a
		random.shuffle(a) → random a ~a
		b = shuffle(a) → shuffle a =b
		np.add(a, b, out=c) → np a b c ~c
		def f(a):⏎ a.append(1)⏎ b.append(1) → =f{b ~b}
	`)
}

func TestWhatOpensTheNamespace(t *testing.T) {
	check(t, python.IPython, `
		from m import * → *
		exec(a) → exec a *
		exec(a, {}) → exec a
		exec(a, globals()) → exec a globals *
		globals()[a] = 1 → globals a *
		globals().update(a) → globals * a
		g = vars() → vars * =g
		globals()[a]; globals().get(a); f(**locals()); eval(a, globals()) → globals a globals a f locals eval a globals
		del globals()[a] → globals a 0?
		def f(): locals()["a"] = 1 → =f{locals}
		def f(): globals()["a"] = 1 → =f{globals *}
		setattr(sys.modules[__name__], a, 1) → setattr sys __name__ a * ~sys
		builtins.a = 1 → builtins *
		get_ipython().run_line_magic("matplotlib", "inline") → get_ipython
		get_ipython().run_line_magic("run", "a.py") → get_ipython *
		sympy.var("a b"); np.var(c) → sympy * np c
		%run prep.py → *
		%pylab inline → *
		%load a.py → *
		%store -r → *
		%%cython⏎def f(): pass → *
		%unheard_of → *
	`)
}

func TestMagics(t *testing.T) {
	check(t, python.IPython, `
		%%time⏎total = 3 → =total
		%time x = f() → f =x
		y = %time f() → f =y
		%time for a in b: c → b =a? c?
		a = 1⏎%time print a⏎b = 2 → =a * =b
		%%capture --no-stderr cap⏎%%time⏎import math → =math =cap
		%%timeit⏎tmp = 1 →
		%%timeit -n 3 a = b⏎a + c → b c
		t = %timeit -o a = f() → f =t
		history = [1] → =history
		history.append(2) → history ~history
		ls *.py → ls!
		pip install rich → pip!
		%matplotlib inline⏎a? →
		%store -r model other → =model =other
		%store model → model!
		%xdel a → -a
		%reset -f → 0
		%reset → 0?
		%reset -f out →
		%aimport a.b, -c → =a
		r = (10⏎% 3) → =r
		!echo a \⏎ b →
		files = !echo q → =files
		a, b = !cp $c $$D {e.f + g["h"]} → c! e! g! =a =b
		%cd $folder → folder!
		%%bash -s $a --out o --err=e⏎echo $b → a! =o =e
		%%R -i a,b -o c⏎d <- 1 → a b =c
		%%sql r <<⏎select :a, {{b}} → b! a! =r
		%sql select 1 << n →
		%%bigquery --project p df⏎select 1 → =df
		%%writefile a.py⏎b = c →
		%%html⏎<b>{a}</b> →
		import a, b as c # import d → =a =c
	`)
	check(t, python.Databricks, `
		%run ./setup → *
		%sql select 1 → =_sqldf
		%python⏎a = b → b =a
		%restart_python → 0
		dbutils.library.restartPython() → dbutils 0
		%md # a = b →
	`)
}

func TestMalformedCells(t *testing.T) {
	for _, source := range []string{
		`print "a"`, "exec a", "a = `b`", "a <> b", "a = 0755", "a = 1L", `ur"a"`, "raise E, 'a'", "def f((a, b)): pass",
		"a = (1", "a = 1)", "a = [1)", "a = 'b", "a =", "a b", "1 = a", "f() = a", "a + b = c", "f() += 1",
		"None = 1", "if a\n b", "if a:\nb", "a\n  b", "else: a", "try: a", "return", "break", "yield", "f(a=1, b)",
		"def f(a=1, b): pass", "def f():\n nonlocal a", "{a: b, c}", "[a, b for a in c]", "for a: b", "import", "from a import b,",
		"a = 1\npip install b", "f'{a b}'", "del 1", "class", "@a\nb", "a + not b", strings.Repeat("(", 5000) + strings.Repeat(")", 5000),
	} {
		if cell := Read("z = 1\n"+source, python.IPython); !cell.Malformed || spell(cell.Effects) != "*" || cell.Effects[0].Line < 2 {
			t.Errorf("%.40q gives %+v", source, cell)
		}
	}
	if !Read("# note\n  a = 1", python.IPython).Malformed || Read("  # note\n  a = 1", python.IPython).Malformed {
		t.Error("a margin is removed just when the first line has it")
	}
}

func TestSourcesAndMarks(t *testing.T) {
	for _, c := range []struct {
		source, from string
		flags        Flags
		line         int32
	}{
		{"z\nb = a", "a", Alias, 2},
		{"z; b = f(a,\n c)", "f a c", 0, 1},
		{"b += a", "b a", Augmented, 1},
		{"z\nb.extend(a)", "b a", ByMethod, 2},
		{"z\nimport b", "", Imported, 2},
		{"b = [i + c for i in a]", "a c", 0, 1},
		{"b = %time f(a)", "f a", 0, 1},
		{"@d\ndef b(i=a): return c", "d a", 0, 2},
		{"class b(a):\n i = c\n def f(self): d", "a c", 0, 1},
	} {
		effects := Read(c.source, python.IPython).Effects
		if e := effects[len(effects)-1]; e.Name != "b" || strings.Join(e.From, " ") != c.from || e.Flags != c.flags || e.Line != c.line {
			t.Errorf("%q ends with %+v", c.source, e)
		}
	}
	if e := Read("@a\ndef f(): pass\nb(c.d.e)", python.IPython).Effects; e[0].Flags != Called || e[2].Flags != Called || e[3].Flags != Member || e[3].Attribute != "d" {
		t.Errorf("uses are %+v", e)
	}
}

func TestMethodsAndGenerators(t *testing.T) {
	body := Read("class C:\n def f(self): a\n n = 1\n def g(self): yield b\n async def h(self): pass", python.IPython).Effects[0].Body
	var got []string
	for _, method := range body.Methods {
		got = append(got, method.Name+":"+spell(method.Body.Effects)+map[bool]string{true: " deferred"}[method.Body.Deferred])
	}
	if want := "f:a, g:b deferred, h: deferred"; !body.Class || strings.Join(got, ", ") != want {
		t.Errorf("methods are %q, want %q", got, want)
	}
}

func TestPostponeAnnotations(t *testing.T) {
	cell := Read("def f(a: A = b): pass", python.IPython)
	if cell.PostponeAnnotations(); spell(cell.Effects) != "A! b =f{}" {
		t.Errorf("got %q", spell(cell.Effects))
	}
}

func TestSupplied(t *testing.T) {
	for _, name := range []string{"len", "display", "get_ipython", "In", "_", "_12", "_i3"} {
		if !Supplied(name, "") {
			t.Errorf("%s is not supplied", name)
		}
	}
	for _, name := range []string{"spark", "dbutils", "_sqldf"} {
		if Supplied(name, "colab") || !Supplied(name, "databricks") {
			t.Errorf("%s is not Databricks' alone", name)
		}
	}
	for _, name := range []string{"np", "_x", "i3", "__file__", "xrange"} {
		if Supplied(name, "databricks") {
			t.Errorf("%s is supplied", name)
		}
	}
}
