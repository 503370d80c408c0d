// Times a predictor row by row, on the same made-up rows. Prints the seconds, then the first answers.
// Built against fuzzylite with -DFUZZYLITE, and else against emitted C.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

#ifdef FUZZYLITE
#include <fl/Headers.h>
static fl::Engine *engine;
static double predict(const double *row) {
    for (int k = 0; k < INPUTS; k++) engine->getInputVariable(k)->setValue(row[k]);
    engine->process();
    return engine->getOutputVariable(0)->getValue();
}
#else
#include "model.h"
static double predict(const double *row) {
    double output;
    model_predict(row, &output);
    return output;
}
#endif

int main(int, char **arguments) {
#ifdef FUZZYLITE
    engine = fl::FllImporter().fromFile("model.fll");
#endif
    const int count = std::atoi(arguments[1]);
    std::mt19937_64 generator(0);
    std::vector<double> rows(count * INPUTS), answers(count);
    for (double &value : rows) value = std::uniform_real_distribution<>()(generator);
    const auto start = std::chrono::steady_clock::now();
    for (int row = 0; row < count; row++) answers[row] = predict(&rows[row * INPUTS]);
    std::printf("%.9g", std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    for (int row = 0; row < 1000; row++) std::printf(" %.17g", answers[row]);
}
