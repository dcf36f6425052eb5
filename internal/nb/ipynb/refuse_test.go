package ipynb

import (
	"errors"
	"strings"
	"testing"
)

// Text of a known kind is no notebook. Any other text is JSON that cannot be read.
func TestPlainText(t *testing.T) {
	for text, cause := range map[string]error{"404: Not Found": ErrNotNotebook, "Not Found\n": ErrNotNotebook, "some notes": ErrInvalidJSON} {
		_, err := Read([]byte(text))
		if !errors.Is(err, cause) || strings.Contains(err.Error(), "download it again") != errors.Is(cause, ErrNotNotebook) {
			t.Errorf("%q: %v", text, err)
		}
	}
}
