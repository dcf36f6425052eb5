package e2e

import (
	"math/rand/v2"
	"regexp"
	"strconv"
)

// soakPrelude defines what the seeded cells use. Nothing that they show depends on time or on an address.
const soakPrelude = `
import collections, gc, hashlib, io, itertools, os, pdb, random, sqlite3, sys, threading, time, warnings
import matplotlib.pyplot as plt, numpy as np, pandas as pd, polars as pl, pyarrow as pa
random.seed(1); np.random.seed(2); rng = np.random.default_rng(3)
calls, warned = collections.Counter(), {}

class Hooked:
    """Counts every hook but __repr__, which inspecting may call."""
    def __init__(self, n): self.n = n; calls['made'] += 1
    def __repr__(self): return f'Hooked({self.n})'
    def __getattr__(self, name): calls['getattr'] += 1; raise AttributeError(name)
    def __len__(self): calls['len'] += 1; return 3
    def __iter__(self): calls['iter'] += 1; return iter('abc')
    def __getitem__(self, key): calls['getitem'] += 1; return key
    def __bool__(self): calls['bool'] += 1; return True
    def __eq__(self, other): calls['eq'] += 1; return self is other
    def __hash__(self): calls['hash'] += 1; return self.n
    def __del__(self): calls['freed'] += 1
    @property
    def costly(self): calls['property'] += 1; return calls['property']

def draws():
    while True: yield random.random()

def churn(rows, table, pause):
    """Resizes containers while they are being read."""
    global mid_cell
    mid_cell, source, total = 'under way', draws(), 0
    for i in range(20000):
        rows.append(i); table[i] = total; total += next(source)
        if i % 50 == 49:
            for j in range(i - 49, i + 1): rows.pop(); del table[j]
        if i % 4000 == 0: time.sleep(pause)
    while os.path.exists('hold'): time.sleep(0.01)
    del mid_cell
    return total

db = sqlite3.connect(':memory:', check_same_thread=False)
db.set_trace_callback(lambda _: calls.update(['query']))

class Costly:
    """Its __repr__ does work on what it holds."""
    def __init__(self, held, work): self.held, self.work = held, work
    def __repr__(self): calls['costly'] += 1; return str(self.work(self.held))

def costly(n):
    plan = pl.LazyFrame({'a': [n]}).select(pl.col('a').map_batches(lambda x: calls.update(['plan']) or x, pl.Int64))
    return [Costly(db, lambda db: db.execute('select 1').fetchone()), Costly(draws(), next), Costly({'plan': plan}, lambda held: held['plan'].collect().item())][n % 3]

def shortened(n):
    """Returns a value on a mapped file that has lost its bytes."""
    np.arange(2000).tofile('mapped')
    column = pa.Array.from_buffers(pa.int64(), 2000, [None, pa.memory_map('mapped').read_buffer()])
    value = [column, pa.table({'a': column}), pl.from_arrow(column), pd.Series(column.to_numpy(), copy=False)][n % 4]
    os.truncate('mapped', 0); os.remove('mapped')
    return value

def debugged(item):
    class Keyboard:
        typed = [f'item = {item + 1}', 'next', 'continue']
        def readline(self): time.sleep(0.02); return self.typed.pop(0) + '\n'
    pdb.Pdb(stdin=Keyboard(), stdout=io.StringIO(), nosigint=True, readrc=False).set_trace()
    total = item
    total += item
    return total

def hooked_by(install, count):
    def hook(*args): time.sleep(0.002); return hook
    def work(rows):
        for item in range(count): rows.append(abs(item))
        return rows
    install(hook)
    try: return work([])
    finally: install(None)

def warn_twice():
    for _ in range(2): warnings.warn_explicit('shown once', UserWarning, 'soak.py', 1, registry=warned)

def in_threads(n):
    sums = [0] * 3
    def work(i): sums[i] = sum(range(n * (i + 1) * 20))
    threads = [threading.Thread(target=work, args=(i,)) for i in range(3)]
    for thread in threads: thread.start()
    for thread in threads: thread.join()
    return sums

def digest(value): return hashlib.sha256(repr(value).encode()).hexdigest()[:16]

def describe(value):
    if isinstance(value, pd.DataFrame): return digest((value.to_csv(), list(value.dtypes)))
    if isinstance(value, np.ndarray): return digest((value.tobytes(), value.shape, value.flags.writeable))
    if isinstance(value, np.random.Generator): return digest(value.bit_generator.state)
    if isinstance(value, plt.Figure):
        value.savefig(png := io.BytesIO(), format='png')
        return digest(png.getvalue())
    if hasattr(type(value), '__next__'): return digest(list(itertools.islice(value, 3)))
    if isinstance(value, (int, float, str, list, dict, set, tuple, Hooked)): return digest(value)
    return type(value).__name__

def report():
    gc.collect()
    print('hooks', sorted(calls.items()))
    print('random', digest(random.getstate()), digest(np.random.get_state()[1].tobytes()), np.random.get_state()[2:])
    print('shell', get_ipython().execution_count, plt.get_fignums(), getattr(sys, 'last_type', None), getattr(sys, 'last_value', None))
    for name, value in sorted(globals().items()):
        if name not in ('_dh', '__session__', 'warned'): print(name, describe(value))

for i in range(4):
    globals().update({f'n{i}': i, f'rows{i}': [i], f'table{i}': {'k': i}, f'lazy{i}': collections.defaultdict(list),
        f'array{i}': np.zeros(8), f'frame{i}': pd.DataFrame({'a': [1.0, 2.0], 'b': ['x', 'y']}),
        f'gen{i}': draws(), f'it{i}': iter(range(10**6)), f'hooked{i}': Hooked(i), f'spare{i}': None,
        f'costly{i}': costly(i), f'mapped{i}': shortened(i)})
fig, ax = plt.subplots(figsize=(2, 1.5), dpi=50)
`

// soakCellKinds are cells by weight. Each @ becomes one of four variables, and each # a number.
var soakCellKinds = []struct {
	weight int
	code   string
}{
	{8, "n@ = (n@ * 31 + #) % 100003"},
	{4, "spare@ = {'text': 'é' * #, 'set': set(range(# % 9)), 'row': rows@[-3:]}"},
	{4, "del spare@"},
	{2, "rows@ = list(range(#))"},
	{6, "rows@.append(n@); rows@.reverse()"},
	{5, "table@[f'k{# % 40}'] = n@; table@.pop(f'k{# % 40}', None)"},
	{3, "lazy@[# % 7].append(#); sorted(lazy@)"},
	{6, "print(n@, len(rows@), sorted(table@)[:3])"},
	{1, "print('warned', #, file=sys.stderr); display(n@)"},
	{1, "warn_twice()"},
	{6, "n@ + #"},
	{2, "print(type(_).__name__, type(__).__name__, len(Out), len(In))"},
	{2, "print('before'); rows@[10**6]"},
	{1, "(lambda item, source: table@['absent'])(hooked@, gen@)"},
	{1, "n@ +"},
	{4, "random.shuffle(rows@); random.random()"},
	{4, "array@ = np.random.normal(size=# + 1); array@.sum()"},
	{4, "array@[::2] += rng.random(); array@[:3]"},
	{2, "frame@ = pd.DataFrame({'a': rng.random(# + 2), 'b': rng.choice(list('xyz'))})"},
	{2, "frame@.loc[# % 2, 'a'] = n@; frame@['c'] = #"},
	{1, "frame@.groupby('b').a.sum()"},
	{1, "frame@.sample(2)"},
	{2, "gen@ = draws(); it@ = map(abs, itertools.count(#))"},
	{6, "next(gen@), next(it@)"},
	{3, "hooked@ = Hooked(#)"},
	{4, "len(hooked@), hooked@.costly, [calls[hook] for hook in ('getattr', 'len', 'iter', 'getitem', 'bool', 'eq', 'hash')]"},
	{2, "spare@ = [hooked@, {hooked@: gen@ is None}]"},
	{2, "costly@ = costly(#); [calls[work] for work in ('costly', 'query', 'plan')]"},
	{1, "len(repr(costly@)) > 0"},
	{2, "mapped@ = shortened(#); len(mapped@)"},
	{1, "debugged(#)"},
	{1, "hooked_by(sys.setprofile, # % 9), hooked_by(sys.settrace, # % 9)"},
	{2, "in_threads(#)"},
	{1, "thread = threading.Thread(target=print, args=('from a thread', #)); thread.start(); thread.join()"},
	{2, "churn(rows@, table@, 0.01)"},
	{1, "fig, ax = plt.subplots(figsize=(2, 1.5), dpi=50); ax.plot(array@[:20]); churn([], {}, 0); plt.title('#');"},
}

func soakCells(count int) []string {
	var weighted []string
	for _, kind := range soakCellKinds {
		for range kind.weight {
			weighted = append(weighted, kind.code)
		}
	}
	random, blank := rand.New(rand.NewPCG(1, 2)), regexp.MustCompile(`[@#]`)
	cells := make([]string, count)
	for i := range cells {
		// Each round of cells has every kind, so that a short run does too.
		if i%len(weighted) == 0 {
			random.Shuffle(len(weighted), func(a, b int) { weighted[a], weighted[b] = weighted[b], weighted[a] })
		}
		cells[i] = blank.ReplaceAllStringFunc(weighted[i%len(weighted)], func(mark string) string {
			if mark == "@" {
				return strconv.Itoa(random.IntN(4))
			}
			return strconv.Itoa(random.IntN(1000))
		})
	}
	return cells
}
