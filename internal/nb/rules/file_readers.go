package rules

import (
	"strings"

	"github.com/kerneltap/kerneltap/internal/nb/facts"
)

// isFileReader reports whether a function reads, or opens, the file that its first argument names.
func isFileReader(language, function string) bool {
	switch language {
	case "python":
		return isPythonFileReader(function)
	case "r":
		if owner, rest, _ := strings.Cut(function, "."); wordListed(" base utils readr readxl haven foreign openxlsx jsonlite arrow sf vroom ", owner) {
			function = rest
		}
		switch function {
		case "read.csv", "read.csv2", "read.table", "read.delim", "read.delim2", "read.fwf", "read.dta", "read.spss", "read.xlsx",
			"readRDS", "readLines", "load", "source", "fread", "data.table.fread", "vroom", "read_csv", "read_csv2", "read_tsv",
			"read_delim", "read_table", "read_rds", "read_lines", "read_excel", "read_xlsx", "read_xls", "read_dta", "read_sav",
			"read_sas", "read_json", "read_parquet", "read_feather", "st_read", "read_sf":
			return true
		}
	case "julia":
		switch function {
		case "open", "read", "readlines", "eachline", "include", "readdlm", "DelimitedFiles.readdlm", "readcsv", "readtable",
			"CSV.read", "CSV.File", "load", "FileIO.load", "JLD.load", "JLD2.load", "Images.load", "XLSX.readxlsx", "XLSX.readtable",
			"JSON.parsefile", "matread", "npzread":
			return true
		}
	}
	return false
}

func isPythonFileReader(function string) bool {
	switch function {
	case "open", "io.open", "codecs.open", "gzip.open", "bz2.open", "lzma.open", "tarfile.open", "zipfile.ZipFile", "h5py.File",
		"numpy.load", "numpy.loadtxt", "numpy.genfromtxt", "numpy.fromfile", "scipy.io.loadmat", "scipy.io.wavfile.read",
		"scipy.sparse.load_npz", "PIL.Image.open", "cv2.imread", "matplotlib.pyplot.imread", "matplotlib.image.imread",
		"skimage.io.imread", "imageio.imread", "imageio.v2.imread", "imageio.v3.imread", "torch.load", "joblib.load",
		"keras.models.load_model", "tensorflow.keras.models.load_model", "xarray.open_dataset", "netCDF4.Dataset",
		"geopandas.read_file", "rasterio.open", "librosa.load", "soundfile.read", "openpyxl.load_workbook", "pandas.ExcelFile",
		"pyarrow.parquet.read_table", "scanpy.read_h5ad", "anndata.read_h5ad", "nibabel.load", "astropy.io.fits.open",
		"xml.etree.ElementTree.parse":
		return true
	}
	for _, prefix := range [...]string{"pandas.read_", "polars.read_", "polars.scan_", "dask.dataframe.read_"} {
		if format, ok := strings.CutPrefix(function, prefix); ok {
			return wordListed(" csv table fwf excel json ndjson parquet feather ipc orc pickle hdf stata sas spss xml ", format)
		}
	}
	return false
}

// fileArgument returns the argument that names a call's file.
func fileArgument(call *facts.Call) (facts.Value, bool) {
	for _, argument := range call.Arguments {
		if wordListed(" file filename fname path filepath filepath_or_buffer path_or_buf io fp ", argument.Keyword) {
			return argument, true
		}
	}
	return call.Positional(0)
}

// opensToWrite reports whether a call to a file reader has a mode that may create the file.
func opensToWrite(call *facts.Call) bool {
	if !wordListed(" open ZipFile File Dataset ", functionName(call.Name)) || call.Name == "CSV.File" {
		return false
	}
	for _, argument := range call.Arguments {
		if argument.Kind == facts.Spread || wordListed(" write create append truncate ", argument.Keyword) {
			return true
		}
	}
	mode, ok := call.Keyword("mode")
	if !ok {
		mode, ok = call.Positional(1)
	}
	return ok && (mode.Kind != facts.Text || !strings.HasPrefix(mode.Text, "r"))
}

// writesFile reports whether the last component of a function's name says that it makes a file.
func writesFile(function string) bool {
	if format, ok := strings.CutPrefix(function, "to_"); ok {
		return wordListed(" csv excel json parquet feather orc pickle hdf stata xml netcdf zarr file ", format)
	}
	return function != "write" && function != "writelines" && !strings.HasPrefix(function, "writerow") && function != "writer" &&
		(strings.HasPrefix(function, "write") || strings.HasPrefix(function, "save") || strings.HasPrefix(function, "export") ||
			wordListed(" imwrite imsave fwrite ggsave tofile ExcelWriter ModelCheckpoint CSVLogger ", function))
}

func changesDirectory(function string) bool {
	switch function {
	case "os.chdir", "contextlib.chdir", "setwd", "base.setwd", "withr.with_dir", "cd":
		return true
	}
	return false
}
