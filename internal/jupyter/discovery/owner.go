package discovery

import (
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// claims maps the path of each possible connection file to the processes that name it.
func (f *Finder) claims(processes map[int]*process) map[string][]*process {
	claims := map[string][]*process{}
	for _, p := range processes {
		if p.forked {
			continue
		}
		for _, path := range p.namedPaths() {
			if f.reaches(path) {
				claims[path] = append(claims[path], p)
			}
		}
	}
	return claims
}

// namedPaths returns every place that the files on the command line may be.
func (p *process) namedPaths() []string {
	if p.paths != nil {
		return p.paths
	}
	files := p.command.files
	if p.command.isKernel && len(files) == 0 {
		files = []string{fmt.Sprintf("kernel-%d.json", p.pid)} // ipykernel's default
	}
	for _, file := range files {
		places := []string{file}
		if !filepath.IsAbs(file) {
			// ipykernel tries its working directory and then its runtime directory.
			// PWD may still say where it started, if it has moved since.
			dir := p.earliestDir()
			runtimeDir := from(dir, environment(p.getenv).runtimeDir(runtime.GOOS))
			places = []string{under(dir, file), under(runtimeDir, file), under(p.getenv("PWD"), file)}
		}
		for _, place := range places {
			if filepath.IsAbs(place) {
				p.paths = append(p.paths, canonicalFile(place))
			}
		}
	}
	slices.Sort(p.paths)
	p.paths = slices.Compact(p.paths)
	return p.paths
}

// findOwner settles which process, if any, is the file's kernel.
func (c *connectionFile) findOwner(claimants []*process, processes map[int]*process) {
	owner := c.ownerAmong(claimants)
	if owner == nil {
		// An embedded kernel has its host's command line. Only the file's name leads to it.
		if p := processes[c.namedPID()]; p != nil && p.wrote(c.version.ModTime(), c.shell) {
			owner = p
		}
	}
	if owner == nil && c.owner != nil {
		// A library may overwrite the command line, as setproctitle does.
		if p := processes[c.owner.pid]; p != nil && p.started.Equal(c.owner.started) && p.listens(c.shell).verdict == yes {
			return
		}
	}
	if owner != c.owner {
		c.owner, c.launcher, c.facts = owner, c.launcherOf(owner, processes), nil
	}
}

// namedPID is the PID of kernel-PID.json, or 0.
func (c *connectionFile) namedPID() int {
	if stem := c.stem(); stem != "" && strings.Trim(stem, "0123456789") == "" {
		pid, _ := strconv.Atoi(stem)
		return pid
	}
	return 0
}

func (c *connectionFile) ownerAmong(claimants []*process) *process {
	// A known kernel that was given the file's full path needs no further proof.
	owners := slices.DeleteFunc(slices.Clone(claimants), func(p *process) bool {
		return !p.command.isKernel || len(p.command.files) == 0 || !filepath.IsAbs(p.command.files[0])
	})
	if len(owners) == 0 {
		// Any other may be a wrapper, a client or an editor, or mean another file of that name.
		owners = slices.DeleteFunc(slices.Clone(claimants), func(p *process) bool {
			v := p.listens(c.shell).verdict
			return v == no || v == unknown && !p.command.isKernel
		})
	}
	if len(owners) == 0 {
		return nil
	}
	// A stub starts the real interpreter as its child, and a restart leaves the newer process.
	return slices.MaxFunc(owners, func(a, b *process) int {
		switch {
		case a.parent == b.pid:
			return 1
		case b.parent == a.pid:
			return -1
		case !a.started.Equal(b.started):
			return a.started.Compare(b.started)
		}
		return a.pid - b.pid
	})
}

// launcherOf returns the nearest ancestor that is not a wrapper, which would name the file too.
func (c *connectionFile) launcherOf(p *process, processes map[int]*process) *process {
	const maxWrappers = 8
	name := filepath.Base(c.path)
	for i := 0; p != nil && i <= maxWrappers; i++ {
		p = processes[p.parent]
		if p != nil && !slices.ContainsFunc(p.args, func(arg string) bool { return strings.Contains(arg, name) }) {
			return p
		}
	}
	return nil
}
