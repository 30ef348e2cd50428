package tempfile

import (
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSyncIfSupported_IgnoresOnlyAnUnsupportedSync(t *testing.T) {
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	defer reader.Close()
	require.ErrorIs(t, writer.Sync(), syscall.EINVAL)
	require.NoError(t, syncIfSupported(writer))

	require.NoError(t, writer.Close())
	require.ErrorIs(t, syncIfSupported(writer), os.ErrClosed)
}
