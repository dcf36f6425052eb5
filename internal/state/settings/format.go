package settings

import (
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/kerneltap/kerneltap/internal/state/formats"
)

const formatKey = "format"

func (*loader) checkFormat(v value) error {
	found, err := v.positiveInteger("a whole number, such as 1")
	if err == nil && found > formats.Settings {
		return v.errorf("%s", formats.Newer("this file", int(found), formats.Settings))
	}
	return err
}

// checkFormatFirst keeps a newer file from being refused for a key that is only unknown to us.
func (l *loader) checkFormatFirst(file value) error {
	if file.node.Kind != yaml.MappingNode {
		return nil
	}
	for pair := range slices.Chunk(file.node.Content, 2) {
		if pair[0].Value == formatKey && !isNull(pair[1]) {
			return l.checkFormat(newValue(file.source, formatKey, pair[1]))
		}
	}
	return nil
}
