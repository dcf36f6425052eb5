package freshenv

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/filelock"
)

// maxAge bounds the cache, and how far an environment lags behind what someone else would install today.
const maxAge = 7 * 24 * time.Hour

// Environment is one caller's alone until Release, since a notebook may install into it.
type Environment struct {
	dir  string
	lock *os.File
}

// Take returns an environment from the cache, or builds one. It builds again one whose packages have changed.
func (p *Plan) Take(ctx context.Context) (*Environment, error) {
	e, err := takeFree(p.hash)
	if err != nil {
		return nil, fault.New(fault.StoreError, "The cache of environments cannot be used: %v. Check that your cache folder is writable.", err)
	}
	if built, _ := os.ReadFile(e.listFile()); len(built) == 0 || string(built) != e.installed() || e.expired() {
		if err = p.build(ctx, e); err == nil {
			err = os.WriteFile(e.listFile(), []byte(e.installed()), 0o600)
		}
	}
	if err == nil {
		err = p.linkLocalPackages(e)
	}
	if err != nil {
		_ = os.RemoveAll(e.dir)
		e.Release()
		return nil, fault.Of(err, fault.StoreError)
	}
	return e, nil
}

// takeFree locks the first folder for a hash that nobody uses, and removes the expired ones of any hash.
func takeFree(hash string) (*Environment, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	cache = filepath.Join(cache, "kerneltap", "envs")
	if err := os.MkdirAll(cache, 0o700); err != nil {
		return nil, err
	}
	entries, _ := os.ReadDir(cache)
	for _, entry := range entries {
		if e := (&Environment{dir: filepath.Join(cache, entry.Name())}); entry.IsDir() && e.expired() && e.tryLock() == nil {
			if e.expired() { // it may have been built again meanwhile
				_ = os.RemoveAll(e.dir)
			}
			e.Release()
		}
	}
	for copies := 0; ; copies++ {
		e := &Environment{dir: filepath.Join(cache, fmt.Sprintf("%s-%d", hash, copies))}
		if err := e.tryLock(); !errors.Is(err, filelock.ErrLocked) {
			return e, err
		}
	}
}

func (e *Environment) tryLock() (err error) {
	if e.lock, err = os.OpenFile(e.dir+".lock", os.O_RDWR|os.O_CREATE, 0o600); err != nil {
		return err
	}
	if err = filelock.TryLock(e.lock, true); err != nil {
		e.Release()
	}
	return err
}

// Release gives the environment back to the cache.
func (e *Environment) Release() { _ = e.lock.Close() }

func (e *Environment) expired() bool {
	info, err := os.Stat(e.dir)
	return err == nil && time.Since(info.ModTime()) > maxAge
}

func (e *Environment) listFile() string { return filepath.Join(e.dir, "installed") }
func (e *Environment) venv() string     { return filepath.Join(e.dir, "venv") }

// Python is the path of the interpreter.
func (e *Environment) Python() string {
	if runtime.GOOS == "windows" {
		return filepath.Join(e.venv(), "Scripts", "python.exe")
	}
	return filepath.Join(e.venv(), "bin", "python")
}

// Variables activate the environment, and hide the packages of any other.
func (e *Environment) Variables() []string {
	return []string{
		"VIRTUAL_ENV=" + e.venv(), "PYTHONPATH=", "PYTHONHOME=",
		"PATH=" + filepath.Dir(e.Python()) + string(os.PathListSeparator) + os.Getenv("PATH"),
	}
}

func (e *Environment) sitePackages() string {
	versions, _ := os.ReadDir(filepath.Join(e.venv(), "lib"))
	if runtime.GOOS == "windows" || len(versions) == 0 {
		return filepath.Join(e.venv(), "Lib", "site-packages")
	}
	return filepath.Join(e.venv(), "lib", versions[0].Name(), "site-packages")
}

// installed lists the packages with their versions. It is empty if the interpreter has been removed.
func (e *Environment) installed() string {
	if _, err := os.Stat(e.Python()); err != nil {
		return ""
	}
	var names strings.Builder
	entries, _ := os.ReadDir(e.sitePackages())
	for _, entry := range entries {
		if name := entry.Name(); name != "__pycache__" && name != linkFile {
			names.WriteString(name + "\n")
		}
	}
	return names.String()
}
