// Compiles as it is, and must not with any one of these names defined.

#include "boards/vck190/kernels/stages.hpp"

namespace beambench::vck190 {

#if defined(WRONG_TOKEN)
using Changed = Ports<LongToken, ShortToken, kHelicities>;
#elif defined(WRONG_COUNT)
using Changed = Ports<LongToken, LongToken, kHelicities / 2>;
#else
using Changed = Ports<LongToken, LongToken, kHelicities>;
#endif

#ifdef NO_READER
static_assert(keepsContract<Stage1, Stage2, Changed, Stage4>());
#else
static_assert(keepsContract<Stage1, Stage2, Changed, Stage4, Stage5>());
#endif

}  // namespace beambench::vck190
