// Package seal closes public interfaces to other modules, so that they can gain
// methods without breaking anyone.
package seal

// Host and Sink are embedded in the interfaces of those names. Their methods differ,
// so that one fake can embed both.
type (
	Host interface{ sealedHost() }
	Sink interface{ sealedSink() }
)

// Seal is embedded in the types that implement a sealed interface.
type Seal struct{}

func (Seal) sealedHost() {}
func (Seal) sealedSink() {}
