package traceback

import "testing"

func TestCellFrames(t *testing.T) {
	const traceback = `ValueError                                Traceback (most recent call last)
Cell In[5], line 1
----> 1 model = fit(data)
      2 model

Cell In[4], line 104, in fit(frame)
    102 def fit(frame):
   (...)    103     y = frame['target']
--> 104     return Forest().fit(frame, y)

File ~/venv/lib/sklearn/base.py:1403, in wrapper(estimator)
-> 1403     return fit_method(estimator)

ValueError: could not convert`
	const want = "Cell In[5], line 1: model = fit(data)\nCell In[4], line 104, in fit(frame): return Forest().fit(frame, y)"
	if got := CellFrames(traceback); got != want {
		t.Errorf("got:\n%s", got)
	}
	if got := CellFrames("Error in f(): boom\nTraceback:\n1. f()"); got != "" {
		t.Errorf("R's traceback became %q", got)
	}
}

func TestFailedLine(t *testing.T) {
	for traceback, want := range map[string]int{
		"Cell In[5], line 2\n      1 a = 1\n----> 2 f()\n\nCell In[4], line 9, in f()\n----> 9 1/0\n": 2,
		"Cell In[5], line 2\n----> 2 f()\n\nDuring handling:\n\nCell In [5], line 4\n----> 4 g()\n":   4,
		"\x1b[36mCell\x1b[39m\x1b[36m \x1b[39m\x1b[32m<agent>\x1b[39m\x1b[32m, line 3\x1b[39m\n":      3,
		"  Cell In[5], line 7\n    x = = 1\n        ^\nSyntaxError: invalid syntax":                   1,
		"Cell In[6], line 3\n----> 3 run(code)\n\n  Cell In[5], line 7\n    x = = 1\n":                3,
		"Cell In[4], line 9, in f()\n----> 9 1/0\n":                                                   0,
		"Error in f(): boom\nTraceback:\n1. f()":                                                      0,
	} {
		if got := FailedLine(traceback); got != want {
			t.Errorf("line %d, not %d, in:\n%s", got, want, traceback)
		}
	}
}
