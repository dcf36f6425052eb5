// Package saved holds the tools that work on notebook files, each in a file of its name.
package saved
