package remote

import (
	"os"
	"path/filepath"
	"testing"
)

// Every later release must read this.
func TestFileFormat(t *testing.T) {
	dir := t.TempDir()
	for name, content := range map[string]string{
		"a.remote": `{"format":1,"url":"https://example.org","token":"t","caFile":"/ca.pem","kernel":"k","notebook":"a.ipynb","specName":"ir","language":"r","kind":"irkernel"}`,
		"b.remote": `{"format":2,"url":"https://example.org","kernel":"k"}`,
		"c.remote": `{"format":1,"url"`,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	all := List(dir)
	want := File{1, Access{URL: exampleHost, Token: "t", CAFile: "/ca.pem"}, "k", Description{"a.ipynb", "ir", "r", "irkernel"}}
	if len(all) != 3 || all[0].File != want || all[1].Damage == nil || all[2].Damage == nil {
		t.Errorf("got %+v", all)
	}
}
