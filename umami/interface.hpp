#pragma once

// The numbers of UMAMI 1.3, the C interface through which MadGraph7 calls matrix elements. Later versions add keys
// after these.

// The sizes are those of the interface's C enums.
// NOLINTBEGIN(performance-enum-size)

namespace beambench::umami {

enum class Status : int {
    Success,
    Error,
    NotImplemented,
    UnsupportedInput,
    UnsupportedOutput,
    UninitialisedMeta,
    UnsupportedMeta,
    MissingInput,
    UnknownParameter
};

enum class Device : int { Cpu, Cuda };

enum class Meta : int { Device, Particles, Diagrams, Helicities, Colours, Masses };

/// The keys after these give a random number for a diagram, or fix the helicity, diagram or channel.
enum class Input : int { Momenta, AlphaS, Flavour, RandomColour, RandomHelicity };

enum class Output : int { MatrixElement, DiagramSquares, Colour, Helicity, Diagram, GpuStream };

}  // namespace beambench::umami

// NOLINTEND(performance-enum-size)
