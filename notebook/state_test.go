package notebook_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/hiddenstate"
	"github.com/kerneltap/kerneltap/notebook"
)

func TestCheckStateFindsAStaleValue(t *testing.T) {
	book, err := notebook.Parse([]byte(`{"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": [
		{"cell_type": "code", "metadata": {}, "execution_count": 3, "outputs": [], "source": "rate = 0.25"},
		{"cell_type": "code", "metadata": {}, "execution_count": 2, "outputs": [], "source": "tax = 80 * rate"}]}`))
	if err != nil {
		t.Fatal(err)
	}
	report, err := hiddenstate.Check(book, hiddenstate.Kernel{
		Runs: []hiddenstate.Run{
			{Count: 1, Code: "rate = 0.2", Status: "ok"},
			{Count: 2, Code: "tax = 80 * rate", Status: "ok"},
			{Count: 3, Code: "rate = 0.25", Status: "ok"},
		},
		Complete:  true,
		Variables: map[string]string{"rate": "float", "tax": "float"},
	}, time.Now())
	if err != nil {
		t.Fatal(err)
	}
	if report.Findings[0].Detail != "tax: stale, through rate (cell 2, In[2])." || report.Advice != "To match the file, run cell 2." {
		t.Errorf("%+v", report)
	}
}

func TestCheckStateRedactsCodeBeforeCuttingIt(t *testing.T) {
	const token = "ghp_" + "u8Zk3Qm1Xw7Lp0Rt5Yb2Nc9Vd4Hf6Js8Ag1E"
	book, err := notebook.Parse([]byte(`{"nbformat": 4, "metadata": {}, "cells": []}`))
	if err != nil {
		t.Fatal(err)
	}
	for padding := 150; padding < 200; padding++ {
		code := fmt.Sprintf("x = ['%s', '%s']", strings.Repeat("-", padding), token)
		kernel := hiddenstate.Kernel{Runs: []hiddenstate.Run{{Count: 1, Code: code, Status: "ok"}}, Complete: true, Variables: map[string]string{"x": "list"}}
		report, err := hiddenstate.Check(book, kernel, time.Now())
		if err != nil || !strings.HasPrefix(report.Findings[0].Code, "x = [") || strings.Contains(report.Findings[0].Code, token[:6]) {
			t.Fatalf("%v %+v", err, report)
		}
	}
}

func TestCheckStateDoesNotAdviseACellThatMustFail(t *testing.T) {
	book, err := notebook.Parse([]byte(`{"nbformat": 4, "metadata": {}, "cells": [{"cell_type": "code", "source": "print(totl)"}]}`))
	if err != nil {
		t.Fatal(err)
	}
	report, err := hiddenstate.Check(book, hiddenstate.Kernel{Complete: true}, time.Now())
	if err != nil || !strings.HasSuffix(report.Advice, "fix that, then check again.") {
		t.Errorf("%v %+v", err, report)
	}
}

func TestCheckStateIsForPython(t *testing.T) {
	book, err := notebook.Parse([]byte(`{"nbformat": 4, "metadata": {"kernelspec": {"name": "ir", "language": "R"}}, "cells": []}`))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := hiddenstate.Check(book, hiddenstate.Kernel{}, time.Now()); !errors.Is(err, errors.ErrUnsupported) {
		t.Error(err)
	}
}
