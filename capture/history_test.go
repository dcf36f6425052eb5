package capture

import (
	"fmt"
	"testing"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/limits"
	"github.com/kerneltap/kerneltap/kernelproto"
)

func TestRun(t *testing.T) {
	f := newFeed()
	changed := f.Changed()
	p := f.begin(cell("a"), 3, "\nplot()\r\n1/0")
	select {
	case <-changed:
	default:
		t.Fatal("Changed is still open")
	}
	f.print(p, "one\x1b[3")
	f.print(p, "1m two")
	f.send(p, "stream", object{"name": "stderr", "text": "warning\n"})
	f.show(p, picture("plot"))
	f.send(p, "execute_result", object{"data": object{"text/plain": "1"}})
	f.send(p, "execute_result", object{"data": object{"text/plain": "2"}})
	f.send(p, "error", object{"ename": "E", "evalue": "v", "traceback": []string{"\x1b[31mline\x1b[0m", "E: v"}})
	f.idle(p)

	img := f.Images()[0]
	want := []Run{{
		ID: "rca97811", Seq: 1, Count: 3, Code: "\nplot()\n1/0", By: ByPerson, Status: StatusError,
		Started: time.Unix(2, 0), Duration: 8 * time.Second, Output: "one two\nwarning\n1\n", Result: "2",
		Error: &Error{Name: "E", Value: "v", Traceback: "line\nE: v"}, ImageIDs: []string{img.ID},
	}}
	f.Runs()[0].Error.Name = "changed by the caller"
	equal(t, f.Runs(), want)
	equal(t, fmt.Sprintln(img.RunID, img.Count, img.Code), "rca97811 3 plot()\n")
	equal(t, f.Summary(), Summary{RunSeq: 1, ImageSeq: 1, LastPersonRun: time.Unix(2, 0)})
	equal(t, []int{f.RunsAfter(0), f.RunsAfter(1)}, []int{1, 0})
}

func TestSilentRequestsStayOut(t *testing.T) {
	f := newFeed()
	changed := f.Changed()
	probe := kernelproto.Header{ID: "probe", Type: executeRequest, Username: kernelproto.Username}
	debug := kernelproto.Header{ID: "debug", Type: "debug_request", Username: kernelproto.Username}
	f.print(probe, "its busy was missed")
	for _, p := range []kernelproto.Header{probe, debug, cell("silent")} {
		f.busy(p)
		f.print(p, "noise")
		f.show(p, picture("noise"))
		f.send(p, "error", object{"ename": "E"})
		f.idle(p)
	}
	f.idle(f.begin(cell("empty"), 1, " \n"))
	f.wantRuns(t)
	f.wantImages(t, "")
	select {
	case <-changed:
		t.Fatal("a silent request woke a waiter")
	default:
	}

	f.print(cell("silent"), "thread\n")
	probe.ID = "agent"
	f.begin(probe, 1, "x")
	f.wantRuns(t, "0||ok|thread\n", "0|x|running|")
	equal(t, f.Runs()[1].By, ByAgent)
	equal(t, f.Summary().LastPersonRun, time.Time{})
}

func TestMissingIdleAndSubshells(t *testing.T) {
	f := newFeed()
	a := f.begin(cell("a"), 1, "a")
	sub := cell("sub")
	sub.Subshell = "s1"
	f.begin(sub, 2, "sub")
	f.wantRuns(t, "1|a|running|", "2|sub|running|")
	f.begin(cell("b"), 3, "b")
	f.print(a, "late")
	f.wantRuns(t, "1|a|unknown|"+gapNote+"\nlate", "2|sub|running|", "3|b|running|")
}

func TestStrayOutputSharesOneRun(t *testing.T) {
	f := newFeed()
	for i := range 2 * limits.Runs {
		p := kernelproto.Header{ID: fmt.Sprint(i), Type: "comm_msg"}
		f.send(p, "clear_output", object{"wait": true})
		f.print(p, fmt.Sprintln(i))
		f.show(p, picture(fmt.Sprint(i)))
	}
	f.send(kernelproto.Header{}, "error", object{"ename": "E", "evalue": "v"})
	f.wantRuns(t, "0||ok|999\nE: v\n")
	f.wantImages(t, "999")
	equal(t, f.Runs()[0].Background, true)
}

func TestPrintingBesideAProgressBar(t *testing.T) {
	f := newFeed()
	p := f.begin(cell("a"), 1, "a")
	for i := range 3 {
		f.send(p, "stream", object{"name": "stderr", "text": fmt.Sprintf("\r%d/3", i)})
		f.print(p, fmt.Sprintln("step", i))
	}
	f.wantRuns(t, "1|a|running|step 0\nstep 1\nstep 2\n2/3")
	f.send(p, "stream", object{"name": "stderr", "text": "\r3/3\n"})
	f.wantRuns(t, "1|a|running|step 0\nstep 1\nstep 2\n3/3\n")
}

func TestDisconnectAndRestart(t *testing.T) {
	f := newFeed()
	p := f.begin(cell("a"), 1, "a")
	f.showAs(p, "display_data", "d", picture("old"))
	f.Disconnected()
	f.wantRuns(t, "1|a|lost|")
	f.print(p, "back")
	f.wantRuns(t, "1|a|running|"+disconnectNote+"\nback")

	f.Restarted()
	f.showAs(f.begin(cell("b"), 1, "b"), "update_display_data", "d", picture("new"))
	f.wantRuns(t, "1|a|lost|"+disconnectNote+"\nback", "1|b|running|")
	f.wantImages(t, "old new")
	runs, images := f.Runs(), f.Images()
	equal(t, []bool{runs[0].BeforeRestart, runs[1].BeforeRestart, images[0].BeforeRestart, images[1].BeforeRestart}, []bool{true, false, true, false})
	equal(t, images[0].ID == images[1].ID, false)
}

func TestRecover(t *testing.T) {
	past := []Run{
		{Count: 1, Code: "a", Output: "\x1b[1mA\n"},
		{Count: 2, Code: "b", Error: &Error{Name: "E"}},
		{Count: 3, Code: "c", Output: "early\nlate\n", Status: StatusRunning},
	}
	ended := []Run{past[0], past[1], {Count: 3, Code: "c", Output: "early\nlate\n"}, {Count: 4, Code: "d"}}
	const a, b = "1|a|ok|A\n", "2|b|error|"

	t.Run("output first", func(t *testing.T) {
		f := newFeed()
		f.print(cell("c"), "late\n")
		f.show(cell("c"), picture("plot"))
		f.wantRuns(t, "0||running|late\n")
		f.Recover(past)
		runs, summary := f.Runs(), f.Summary()
		f.Recover(past)
		equal(t, f.Runs(), runs)
		equal(t, f.Summary(), summary)
		f.wantRuns(t, a, b, "3|c|running|early\nlate\n")
		equal(t, f.Images()[0].Code, "c")

		other := newFeed()
		other.Recover(past[1:])
		equal(t, other.Runs()[0].ID, runs[1].ID)
		equal(t, other.RunsAfter(0), 0)
	})
	t.Run("history first", func(t *testing.T) {
		f := newFeed()
		f.Recover(past)
		f.print(cell("c"), "more\n")
		f.idle(cell("c"))
		f.Recover(past)
		f.wantRuns(t, a, b, "3|c|ok|early\nlate\nmore\n")
	})
	t.Run("ended before the answer came", func(t *testing.T) {
		f := newFeed()
		f.idle(cell("c"))
		f.Recover(past)
		f.wantRuns(t, a, b, "3|c|ok|early\nlate\n")
	})
	t.Run("after later cells", func(t *testing.T) {
		f := newFeed()
		f.print(cell("c"), "late\n")
		f.idle(cell("c"))
		f.idle(f.begin(cell("d"), 4, "d"))
		f.Recover(ended)
		f.wantRuns(t, a, b, "3|c|ok|early\nlate\n", "4|d|ok|")
	})
	t.Run("ahead of the cell's start", func(t *testing.T) {
		f := newFeed()
		f.Recover(past)
		f.begin(cell("c"), 3, "c\n")
		f.wantRuns(t, a, b, "3|c\n|running|")
	})
	t.Run("a thread of an old cell", func(t *testing.T) {
		f := newFeed()
		f.print(cell("a"), "tick\n")
		f.Recover(past[:2])
		f.wantRuns(t, a, b, "0||ok|tick\n")
	})
	t.Run("after a restart", func(t *testing.T) {
		f := newFeed()
		f.Recover(past[:1])
		f.Restarted()
		f.Recover(past[:2])
		f.wantRuns(t, a, a, b)
		equal(t, f.Runs()[0].ID == f.Runs()[1].ID, false)
	})
	t.Run("the agent borrows a count", func(t *testing.T) {
		f := newFeed()
		f.idle(f.begin(kernelproto.Header{ID: "x", Type: executeRequest, Username: kernelproto.Username}, 1, "x"))
		f.Recover(past[:1])
		equal(t, len(f.Runs()), 2)
	})
	t.Run("dropped runs stay dropped", func(t *testing.T) {
		var many []Run
		for i := range limits.Runs + 10 {
			many = append(many, Run{Count: i + 1, Code: "x"})
		}
		f := newFeed()
		f.Recover(many)
		f.Recover(many)
		equal(t, f.Summary().DroppedRuns, 10)
		equal(t, f.Runs()[0].Count, 11)
	})
}

func TestAnAgentsRunHasNoCount(t *testing.T) {
	f := newFeed()
	run := f.begin(kernelproto.Header{ID: "x", Type: executeRequest, Username: kernelproto.Username}, 7, "x")
	f.send(run, "execute_result", object{"data": picture("a"), "execution_count": 7})
	f.idle(run)
	f.wantRuns(t, "0|x|ok|")
	equal(t, f.Images()[0].Count, 0)
}
