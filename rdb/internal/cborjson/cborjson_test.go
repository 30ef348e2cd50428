package cborjson

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/object"
)

var cborSamples = map[string]string{
	"\xa2\x61z\x83\xf4\xf5\xf6\x61a\x62\"\n":                                   `{"z":[false,true,null],"a":"\"\n"}`,
	"\x9f\x18\x64\x38\x63\x1b\xff\xff\xff\xff\xff\xff\xff\xff\xff":             `[100,-100,18446744073709551615]`,
	"\x83\xf9\x3e\x00\xfa\x47\xc3\x50\x00\xfb\x3f\xf1\x99\x99\x99\x99\x99\x9a": `[1.5,100000.0,1.1]`,
	"\xd8\x40\x42\x01\xff": `[1,255]`, "\xd8\x45\x42\x01\x02": `[513]`, "\xd8\x48\x42\x01\xff": `[1,-1]`,
	"\xd8\x4e\x44\xfe\xff\xff\xff": `[-2]`, "\xd8\x54\x42\x00\x3c": `[1.0]`, "\xd8\x55\x44\x00\x00\xc0\x3f": `[1.5]`,
	"\xda\x00\x01\x00\x00\x42\xc0\x3f": `[1.5]`, "\xd8\x56\x40": `[]`,
}

func TestConvert_KeepsOrderAndNumbers(t *testing.T) {
	for data, expected := range cborSamples {
		text, err := Convert([]byte(data))
		assert.NoError(t, err)
		assert.Equal(t, expected, string(text))
	}
}

func TestConvert_RefusesWhatJSONLacks(t *testing.T) {
	for _, data := range []string{"", "\x82\x01", "\x01\x01", "\x41a", "\x61\xff", "\xf7", "\xf9\x7c\x00", "\xc1\x01", "\xd8\x45\x41\x01", "\x9b\x7f\xff\xff\xff\xff\xff\xff\xff"} {
		_, err := Convert([]byte(data))
		assert.Error(t, err, "%q", data)
	}
}

func FuzzConvert(f *testing.F) {
	for data := range cborSamples {
		f.Add([]byte(data))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		text, _ := Convert(data)
		if doc, err := object.NewJSON(json.RawMessage(text)); err == nil {
			require.NoError(t, doc.Validate())
		}
	})
}
