package capture

import "time"

// These mirror the exported types, so that those can grow without changing the journal's format.

type storedRun struct {
	ID            string        `msgpack:"id"`
	Seq           uint64        `msgpack:"seq"`
	Count         int           `msgpack:"count"`
	Code          string        `msgpack:"code"`
	By            string        `msgpack:"by"`
	Status        string        `msgpack:"status"`
	Started       time.Time     `msgpack:"started"`
	Duration      time.Duration `msgpack:"duration"`
	Result        string        `msgpack:"result"`
	Error         *storedError  `msgpack:"error"`
	BeforeRestart bool          `msgpack:"before_restart"`
	Recovered     bool          `msgpack:"recovered"`
	Partial       bool          `msgpack:"partial"`
	Background    bool          `msgpack:"background"`
	Incomplete    bool          `msgpack:"incomplete,omitempty"`
}

type storedError struct {
	Name      string `msgpack:"name"`
	Value     string `msgpack:"value"`
	Traceback string `msgpack:"traceback"`
}

type storedImage struct {
	ID            string `msgpack:"id"`
	Seq           uint64 `msgpack:"seq"`
	RunID         string `msgpack:"run_id"`
	Count         int    `msgpack:"count"`
	Code          string `msgpack:"code"`
	Chart         string `msgpack:"chart,omitempty"`
	BeforeRestart bool   `msgpack:"before_restart"`
}

type storedSummary struct {
	RunSeq        uint64    `msgpack:"run_seq"`
	ImageSeq      uint64    `msgpack:"image_seq"`
	DroppedRuns   int       `msgpack:"dropped_runs"`
	DroppedImages int       `msgpack:"dropped_images"`
	LastPersonRun time.Time `msgpack:"last_person_run"`
}

// export leaves ImageIDs to the caller.
func (s *state) export(r *run) Run {
	exported := Run{
		ID: r.ID, Seq: r.Seq, Count: r.Count, Code: r.Code, By: r.By, Status: r.Status,
		Started: r.Started, Duration: r.Duration, Output: s.newPage().text(&r.Text), Result: r.Result,
		BeforeRestart: r.BeforeRestart, Recovered: r.Recovered, Partial: r.Partial, Background: r.Background,
		Incomplete: r.Incomplete, Subshell: r.Shell != "",
	}
	if r.Error != nil {
		exported.Error = new(Error(*r.Error))
	}
	return exported
}

func (img *image) export() Image {
	exported := Image{
		ID: img.ID, Seq: img.Seq, RunID: img.RunID, Count: img.Count, Code: img.Code, Chart: img.Chart, BeforeRestart: img.BeforeRestart,
	}
	for _, e := range img.Encodings {
		exported.Formats = append(exported.Formats, Format{MIME: e.MIME, encoded: e.Data})
	}
	return exported
}
