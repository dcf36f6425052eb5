// Package saved holds the tools that read and audit notebooks, each in a file of its name.
package saved
