package live

import (
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/dev/fakekernel"
	"github.com/kerneltap/kerneltap/internal/dev/tooltest"
)

func TestSearchingTheActivity(t *testing.T) {
	s := tooltest.For(t, GetActivity)
	filler := strings.Repeat("a line\n", 400)
	s.Kernel.RunCell(fakekernel.Cell{Code: "fit()", Output: filler + "Best AUC (test): 0.91\n" + filler})
	s.Kernel.RunCell(fakekernel.Cell{Code: "password = 'correct horse'"})
	s.Kernel.RunCell(fakekernel.Cell{Code: "fit(2)", ErrorName: "KeyError"})

	s.Call(GetActivity, args{"filter": "auc (t"}).Has("1 of 1 run(s) that hold", "match: Best AUC (test): 0.91").Lacks("password")
	s.Call(GetActivity, args{"filter": "fit(", "limit": 1}).Has("1 of 2 run(s)", "fit(2)", "1 earlier").Lacks("match:")
	s.Call(GetActivity, args{"filter": "fit(", "since": "In[1]"}).Has("1 of 1 run(s)")
	s.Call(GetActivity, args{"filter": "keyerror"}).Has("fit(2)")
	s.Call(GetActivity, args{"filter": "password = '"}).Has("1 of 1 run(s)")
	s.Call(GetActivity, args{"filter": "password = 'c"}).Has("0 of 0 run(s)")
	s.Call(GetActivity, args{"filter": "fit", "id": "In[1]"}).Fails(fault.InvalidInput)
}
