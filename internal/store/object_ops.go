package store

import (
	"github.com/minium/minium/internal/access"
	"github.com/minium/minium/object"
)

var objectOps = object.Internal(access.Token{})
