package stream

// Builder names the builder for the external tests.
type Builder = builder
