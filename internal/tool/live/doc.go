// Package live holds the tools that work on a running kernel, each in a file of its name.
package live
