package rules

import (
	"path"
	"strings"
	"unicode"
)

// pathUse is what the code around a text says of it.
type pathUse uint8

const (
	pathUnknownUse pathUse = iota
	pathFileUse            // it is given to something that takes a file
	pathOtherUse           // it is a route, a pattern or the like
)

const (
	// pathRoots are the top directories that are seldom anything else.
	pathRoots = " home Users root content gdrive kaggle mnt media Volumes tmp var usr opt etc srv private scratch Library " +
		"Applications System dbfs databricks databricks-datasets FileStore Workspace local_disk0 nfs gpfs lustre afs cygdrive "
	// pathCommonRoots are common as the start of a route too.
	pathCommonRoots = " data datasets work workspace workspaces project projects storage share shared export drive input output app "
	// pathDataExtensions are those that a web page or an API seldom has.
	pathDataExtensions = " .csv .tsv .txt .parquet .feather .xlsx .xls .h5 .hdf5 .nc .npy .npz .pkl .pickle .pt .pth .ckpt .mat .rds .rdata " +
		".dta .sav .db .sqlite .dat .jsonl .py .r .jl .sh .ipynb .zip .gz .tar .tif .tiff .shp .fasta .fastq .bam .vcf .log "
	maxPathLength = 4096
)

// mayBeAbsolutePath is a quick test that nearly every literal fails.
func mayBeAbsolutePath(text string) bool {
	return len(text) > 1 && len(text) <= maxPathLength && (text[0] == '/' || text[0] == '~' || text[0] == '\\' || text[1] == ':' ||
		strings.HasPrefix(text, "file:/") || strings.HasPrefix(text, "sqlite:///"))
}

// machinePath reports whether text is a path that belongs to one machine, and returns the path.
func machinePath(text string, use pathUse) (string, bool) {
	if use == pathOtherUse || !mayBeAbsolutePath(text) {
		return "", false
	}
	for _, scheme := range [...]string{"file://", "file:", "sqlite:///"} {
		if rest, ok := strings.CutPrefix(text, scheme); ok {
			return machinePath(rest, pathFileUse)
		}
	}
	if text[1] == ':' {
		return drivePath(text, use)
	}
	if strings.ContainsFunc(text, unicode.IsControl) || strings.ContainsAny(text, "<>|^\"") {
		return "", false
	}
	switch text[0] {
	case '~':
		return text, len(text) > 2 && (text[1] == '/' || text[1] == '\\' && use == pathFileUse) && text[2] != ' ' || text == "~/"
	case '\\':
		server, share, _ := strings.Cut(strings.TrimPrefix(text, `\\`), `\`)
		return text, isPathName(server) && len(server) > 1 && share != "" && (use == pathFileUse || hasDataExtension(share))
	}
	return text, isUnixMachinePath(text, use)
}

func isUnixMachinePath(text string, use pathUse) bool {
	root, rest, _ := strings.Cut(text[1:], "/")
	switch {
	case !isPathName(root), strings.Contains(text, "[@"), strings.Contains(text, "?") && strings.Contains(text, "="):
		return false
	case wordListed(" dev proc sys bin ", root), wordListed(" /usr/bin/env /usr/bin/bash /usr/bin/time /etc/os-release /etc/issue /etc/lsb-release ", text):
		return false
	case use == pathFileUse:
		return len(root) > 1 || rest != ""
	case wordListed(pathRoots, root):
		return rest != "" || root != "home" && root != "media" && root != "private" && root != "root"
	case wordListed(" api v1 v2 v3 static assets download downloads files ", root):
		return false
	case wordListed(pathCommonRoots, root):
		return hasDataExtension(rest) || strings.HasSuffix(rest, "/") || root == "data" && rest != ""
	}
	return strings.Contains(rest, "/") && hasDataExtension(rest)
}

// drivePath reads a Windows path, in which a careless \t or \n may have become a control character.
func drivePath(text string, use pathUse) (string, bool) {
	letter, rest := text[0], text[2:]
	if upper := letter &^ 0x20; upper < 'A' || upper > 'Z' || rest == "" {
		return "", false
	}
	if strings.ContainsFunc(rest, unicode.IsControl) {
		if use != pathFileUse && !hasDataExtension(rest) {
			return "", false
		}
		rest = strings.NewReplacer("\t", `\t`, "\n", `\n`, "\r", `\r`, "\a", `\a`, "\b", `\b`, "\f", `\f`, "\v", `\v`).Replace(rest)
	}
	if rest[0] != '\\' && rest[0] != '/' || strings.ContainsAny(rest, "<>|^\":") {
		return "", false
	}
	name := strings.TrimLeft(rest, `\/`)
	first := name
	if end := strings.IndexAny(name, `\/`); end >= 0 {
		first = name[:end]
	}
	usual := 'C' <= letter && letter <= 'H'
	switch {
	case use == pathFileUse:
	case len(first) > 1 && strings.IndexByte("sdwSDW", first[0]) >= 0 && strings.IndexByte("+*{?(", first[1]) >= 0: // a pattern
		return "", false
	case first == "n", first == "t", strings.HasPrefix(first, " "):
		return "", false
	case !usual && !hasDataExtension(name) && (len(first) < 2 || first == name):
		return "", false
	}
	return text[:2] + rest, true
}

// isPathName reports whether text is an ordinary name of a top directory or a server.
func isPathName(text string) bool {
	return text != "" && text[0] != '.' && !strings.ContainsFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '-' && r != '.'
	})
}

func hasDataExtension(text string) bool {
	return wordListed(pathDataExtensions, strings.ToLower(path.Ext(text)))
}
