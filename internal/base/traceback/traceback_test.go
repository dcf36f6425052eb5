package traceback

import "testing"

func TestShorten(t *testing.T) {
	const traceback = `-----------
KeyError                                  Traceback (most recent call last)
File ~/venv/lib/python3.11/site-packages/pandas/core/frame.py:30, in get(key)
---> 30 return self[key]

KeyError: 'target'

During handling of the above exception, another exception occurred:

ValueError                                Traceback (most recent call last)
Cell In[5], line 1
----> 1 model = fit(data)
      2 model

Cell In[4], line 104, in fit(frame)
    102 def fit(frame):
   (...)    103     y = frame['target']
--> 104     return Forest().fit(frame, y)

File ~/shop/forest.py:7, in Forest.fit(self, frame, y)
----> 7     self.model.fit(frame, y)

File ~/venv/lib/python3.11/site-packages/sklearn/base.py:1403, in wrapper(estimator)
-> 1403     return fit_method(estimator)

File pandas/_libs/index.pyx:172, in get_loc()
--> 172 'Could not get source'
    173 pass

ValueError: could not convert
Try a number.`
	const want = "KeyError: 'target'\nDuring handling of the above exception, another exception occurred:\n" +
		"Cell In[5], line 1: model = fit(data)\nCell In[4], line 104, in fit(frame): return Forest().fit(frame, y)\n" +
		"File ~/shop/forest.py:7, in Forest.fit(self, frame, y): self.model.fit(frame, y)\n" +
		"[... only the frames outside libraries: ask ...]\nValueError: could not convert\nTry a number."
	if got := Shorten(traceback, len(traceback), "ask"); got != traceback {
		t.Errorf("one that fits became:\n%s", got)
	}
	if got := Shorten(traceback, 100, "ask"); got != want {
		t.Errorf("got:\n%s", got)
	}
	const inR = "Error in f(): boom\nTraceback:\n1. f()"
	if got := Shorten(inR, 10, "ask"); got != inR {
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
