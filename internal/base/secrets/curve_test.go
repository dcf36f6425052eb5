package secrets

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestCurveKeysAreRedactedWhateverTheyHold(t *testing.T) {
	const z85 = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"
	source, key := rand.New(rand.NewPCG(1, 2)), make([]byte, curveKeyLength)
	for range 2000 {
		for i := range key {
			key[i] = z85[source.IntN(len(z85))]
		}
		for _, form := range []string{`  "curve_secretkey": "§",`, `{'curve_secretkey': b'§'}`, `app.curve_secretkey = b'§'`} {
			text := strings.Replace(form, "§", string(key), 1)
			if redacted := Redact(text); redacted != strings.Replace(form, "§", Redacted, 1) || len(Find(text)) != 1 {
				t.Fatalf("%s is redacted as %s", text, redacted)
			}
		}
	}
}
