#include "harness/compile/link_audit.hpp"

#include <gmock/gmock.h>

namespace assay {
namespace {

TEST(LinkAudit, ReadsGnuLd) {
  EXPECT_THAT(unresolved_symbols("ld: k.o: in function `kernel._omp_fn.0':\n"
                                 "k:7: undefined reference to `__imp_aoti_torch_check'\n"
                                 "ld: k:9: undefined reference to `__imp_aoti_torch_check'\n"
                                 "ld: k.o: in function `helper(int)':\n"
                                 "k:2: undefined reference to `c10::gone(long)'\n"),
              testing::ElementsAre(SymbolUse{"aoti_torch_check", "kernel._omp_fn.0", true},
                                   SymbolUse{"c10::gone(long)", "helper(int)"}));
}

TEST(LinkAudit, ReadsLld) {
  EXPECT_THAT(unresolved_symbols("ld.lld: error: undefined symbol: gone()\n>>> referenced by k:4\n"
                                 ">>>               /tmp/k.o:(kernel)\n"),
              testing::ElementsAre(SymbolUse{"gone()", "kernel"}));
}

TEST(LinkAudit, TellsImportedCallsFromPlainOnes) {
  EXPECT_THAT(shim_calls("0000000000000000 <first>:\n"
                         "\t\t\t1c: IMAGE_REL_AMD64_REL32\t__imp_aoti_torch_check\n"
                         "\t\t\t2c: IMAGE_REL_AMD64_REL32\tmemcpy\n"
                         "0000000000000040 <second>:\n"
                         "\t\t\t4c: IMAGE_REL_AMD64_REL32\taoti_torch_warn\n"),
              testing::ElementsAre(SymbolUse{"aoti_torch_check", "first", true},
                                   SymbolUse{"aoti_torch_warn", "second"}));
}

TEST(LinkAudit, LendsNoExportToANeighbour) {
  const char* header =
      "__attribute__((dllexport)) int\naoti_torch_check_inf(int);\nvoid aoti_torch_check(bool);";
  EXPECT_TRUE(declares_export(header, "aoti_torch_check_inf"));
  EXPECT_FALSE(declares_export(header, "aoti_torch_check"));
}

TEST(LinkAudit, MatchesWholeNames) {
  const char* listing = "01 T aoti_torch_check_inf\n02 T c10::resize(long)\n";
  EXPECT_TRUE(lists_symbol(listing, "aoti_torch_check_inf"));
  EXPECT_FALSE(lists_symbol(listing, "aoti_torch_check"));
  EXPECT_TRUE(lists_symbol(listing, "c10::resize(long long)"));
  EXPECT_FALSE(lists_symbol(listing, "resize(long)"));
}

}  // namespace
}  // namespace assay
