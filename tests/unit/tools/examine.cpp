// Applies the programs' health rules to each line of the standard input, which is a result file.
// It prints a line for each, with tabs between the texts, so that a test can compare it with
// Python.
#include <iostream>

#include "doctor/health.h"

int main() {
  for (std::string file; std::getline(std::cin, file);) {
    const perf::Checkup checkup = perf::examine(file);
    std::cout << checkup.verdict << '\t' << checkup.answer;
    for (const perf::Check& check : checkup.checks) {
      for (const std::string& text : {check.name, check.title, check.verdict, check.figure,
                                      check.expected, check.cause, check.advice}) {
        std::cout << '\t' << text;
      }
    }
    std::cout << '\n';
  }
}
