//go:build unix

package soak

import (
	"github.com/sealbook/sealbook/internal/testing/clocktest"
	"github.com/sealbook/sealbook/internal/testing/devnettest"
)

// The program decides by the NYSE's session and by the day.
func init() { clocktest.StartAt(devnettest.Tuesday) }
