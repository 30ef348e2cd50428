package cache

// Each instantiation of Keyed takes about half a second to compile. So tests that try
// many types call the two parts that depend on the type, through these functions.

// CheckKeyType returns the error of NewKeyed for K.
func CheckKeyType[K comparable]() error {
	_, err := newKeyFormat[K]("")
	return err
}

// CheckCodec returns the error of NewKeyed for codec, which may be nil.
func CheckCodec[V any](codec Codec[V]) error {
	_, err := newEntryCodec(codec)
	return err
}

// EncodeEntry returns the entry that a cache with codec stores for value.
func EncodeEntry[V any](codec Codec[V], value V) (string, error) {
	entries, err := newEntryCodec(codec)
	if err != nil {
		return "", err
	}
	body, err := entries.appendBody(nil, value)
	return string(body), err
}

// DecodeEntry returns the value that a cache with codec reads from text.
func DecodeEntry[V any](codec Codec[V], text string) (value V, found bool, err error) {
	entries, err := newEntryCodec(codec)
	if err != nil {
		return value, false, err
	}
	return entries.decode(entries.copyEntry(new(scratch), entry(text)))
}
