"""Training as one would write it in NumPy from the textbooks: vectorised, and not tuned. The tables are standardised.

A partitioner or an optimiser gives a function that predicts, and a filter a flag for each row.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

RIDGE = 1e-3


def rmse(predict, x, y):
    return np.sqrt(np.mean((predict(x) - y) ** 2, axis=-1))


def squares(x, centres):
    return np.sum((x[:, None] - centres) ** 2, axis=2)


def normalised(weights):
    return weights / weights.sum(axis=-1, keepdims=True)


def shares(x, centres, sigmas):
    """The centres and sigmas may be a stack, for several models."""
    logs = -0.5 * np.sum(((x[:, None] - centres[..., None, :, :]) / sigmas[..., None, :, :]) ** 2, axis=-1)
    return normalised(np.exp(logs - logs.max(axis=-1, keepdims=True)))


def with_ones(x):
    return np.column_stack([x, np.ones(len(x))])


def design(x, weights):
    return (weights[:, :, None] * with_ones(x)[:, None]).reshape(len(x), -1)


def solve(matrix, y, ridge=RIDGE):
    return np.linalg.solve(matrix.T @ matrix + ridge * np.eye(matrix.shape[1]), matrix.T @ y)


class Sugeno(NamedTuple):
    """Gaussian rules with linear equations. Each array has a row for each rule."""

    centres: np.ndarray
    sigmas: np.ndarray
    equations: np.ndarray

    @classmethod
    def fitted(cls, x, y, centres, sigmas):
        return cls(centres, sigmas, solve(design(x, shares(x, centres, sigmas)), y).reshape(len(centres), -1))

    def __call__(self, x):
        return np.sum(shares(x, self.centres, self.sigmas) * (with_ones(x) @ self.equations.mT), axis=-1)

    def moved(self, step):
        """By a row for each rule, of its centres, sigmas and equation; or by a stack of such steps."""
        size = self.centres.shape[1]
        sigmas = np.maximum(self.sigmas + step[..., size : 2 * size], 1e-3)
        return Sugeno(self.centres + step[..., :size], sigmas, self.equations + step[..., 2 * size :])

    def parts(self, x):
        """The prediction; its slopes in each rule's log strength and in its equation; and the standardised gaps."""
        gaps = (x[:, None] - self.centres) / self.sigmas
        logs, local = -0.5 * np.sum(gaps**2, axis=2), with_ones(x) @ self.equations.T
        weights = normalised(np.exp(logs - logs.max(axis=1, keepdims=True)))
        predicted = np.sum(weights * local, axis=1)
        return predicted, weights * (local - predicted[:, None]), weights, gaps

    def gradient(self, x, y):
        predicted, pulls, weights, gaps = self.parts(x)
        errors = (predicted - y)[:, None]
        by_centre = (errors * pulls)[:, :, None] * gaps / self.sigmas
        return np.hstack([by_centre.sum(axis=0), (by_centre * gaps).sum(axis=0), (errors * weights).T @ with_ones(x)])


# Partitioners


def grid(x, y, terms):
    middles = np.linspace(x.min(axis=0), x.max(axis=0), terms)
    cells = np.array(list(product(range(terms), repeat=x.shape[1])))

    def weights(x):
        bells = 1 / (1 + ((x[:, None] - middles) / ((middles[1] - middles[0]) / 2)) ** 4)
        return normalised(bells[:, cells, np.arange(x.shape[1])].prod(axis=2))

    equations = solve(design(x, weights(x)), y).reshape(len(cells), -1)
    return lambda x: np.sum(weights(x) * (with_ones(x) @ equations.T), axis=1)


def wang_mendel(x, y, terms):
    table = np.column_stack([x, y])
    middles = np.linspace(table.min(axis=0), table.max(axis=0), terms).T

    def triangles(values, middles):
        return np.maximum(0, 1 - abs(values[..., None] - middles) / np.diff(middles)[..., :1])

    degrees = triangles(table, middles)
    rules = degrees.argmax(axis=2)[np.argsort(-degrees.max(axis=2).prod(axis=1))]
    rules = rules[np.unique(rules[:, :-1], axis=0, return_index=True)[1]]
    samples = np.linspace(y.min(), y.max(), 101)

    def predict(new):
        degrees = triangles(np.clip(new, x.min(axis=0), x.max(axis=0)), middles[:-1])
        strengths = np.min([degrees[:, place, rules[:, place]] for place in range(x.shape[1])], axis=0)
        levels = np.array([strengths[:, rules[:, -1] == term].max(axis=1, initial=0) for term in range(terms)]).T
        curves = np.minimum(levels[:, None], triangles(samples, middles[-1])).max(axis=2)
        return curves @ samples / curves.sum(axis=1)

    return predict


def c_means(table, rules, iterations, restarts, weigh):
    """`weigh` gives each row's pull on each centre, and its distance. Gives the best run's centres and pulls."""
    rng, runs = np.random.default_rng(0), []
    for _ in range(restarts):
        centres = table[rng.choice(len(table), rules, replace=False)]
        for _ in range(iterations):
            pulls, distances = weigh(squares(table, centres) + 1e-12)
            centres, before = pulls.T @ table / (pulls.sum(axis=0)[:, None] + 1e-12), centres
            if abs(centres - before).max() < 1e-6:
                break
        runs.append((np.sum(pulls * distances), centres, pulls))
    return min(runs, key=lambda run: run[0])[1:]


def fuzzy(distances):
    return normalised(1 / distances) ** 2, distances


def around(x, y, centres, pulls):
    centres = centres[:, : x.shape[1]]
    variances = np.sum(pulls[:, :, None] * (x[:, None] - centres) ** 2, axis=0) / pulls.sum(axis=0)[:, None]
    return Sugeno.fitted(x, y, centres, np.maximum(np.sqrt(variances), 0.05))


def hard_centres(x, rules, iterations, restarts):
    return c_means(x, rules, iterations, restarts, lambda gaps: (np.eye(rules)[gaps.argmin(axis=1)], gaps))[0]


def kmeans(x, y, rules, iterations=200, restarts=10):
    return Sugeno.fitted(x, y, hard_centres(x, rules, iterations, restarts), np.tile(x.std(axis=0), (rules, 1)))


def fcm(x, y, rules, iterations=100, restarts=3):
    return around(x, y, *c_means(np.column_stack([x, y]), rules, iterations, restarts, fuzzy))


def robust_fcm(x, y, rules, iterations=200, restarts=10):
    def weigh(gaps):
        damping = np.exp(-gaps / x.shape[1])
        return fuzzy(1 - damping + 1e-12)[0] * damping, 1 - damping

    return around(x, y, *c_means(x, rules, iterations, restarts, weigh))


def gustafson_kessel(x, y, rules, iterations=100, restarts=3):
    table = np.column_stack([x, y])
    centres, pulls = c_means(table, rules, iterations, restarts, fuzzy)
    for _ in range(iterations):
        gaps = table - centres[:, None]
        covariances = (pulls.T[:, :, None] * gaps).mT @ gaps / pulls.sum(axis=0)[:, None, None]
        norms = np.linalg.det(covariances)[:, None, None] ** (1 / table.shape[1]) * np.linalg.inv(covariances)
        pulls = fuzzy(np.sum(gaps @ norms * gaps, axis=2).T + 1e-12)[0]
        centres, before = pulls.T @ table / pulls.sum(axis=0)[:, None], centres
        if abs(centres - before).max() < 1e-6:
            break
    return around(x, y, centres, pulls)


def unit_cube(x, y):
    table = np.column_stack([x, y])
    return (table - table.min(axis=0)) / np.ptp(table, axis=0)


def subtractive(x, y, radius):
    table, chosen = unit_cube(x, y)[:20_000], []
    norms = np.sum(table**2, axis=1)
    parts = np.array_split(np.arange(len(table)), 1 + len(table) // 200)
    gaps = (norms[part, None] + norms - 2 * table[part] @ table.T for part in parts)
    potential = np.concatenate([np.exp(-4 / radius**2 * part).sum(axis=1) for part in gaps])
    first = potential.max()
    while (share := potential[row := potential.argmax()] / first) > 0.15:
        if share > 0.5 or share + np.sqrt(squares(table[[row]], table[chosen]).min()) / radius >= 1:
            chosen.append(row)
            potential -= potential[row] * np.exp(-4 * squares(table, table[[row]])[:, 0] / (1.25 * radius) ** 2)
        potential[row] = 0
    return Sugeno.fitted(x, y, x[chosen], np.tile(radius / 8**0.5 * np.ptp(x, axis=0), (len(chosen), 1)))


def kohonen(table, grid, final_radius):
    rng, places = np.random.default_rng(0), np.array(list(product(*map(range, grid))))
    nodes, apart = rng.random((len(places), table.shape[1])), squares(places, places)
    schedule = np.geomspace(0.85, 0.01, 5000), np.geomspace(10, final_radius, 5000)
    for row, rate, radius in zip(table[rng.integers(len(table), size=5000)], *schedule, strict=True):
        winner = np.sum((row - nodes) ** 2, axis=1).argmin()
        nodes += rate * np.exp(-0.5 * apart[winner] / radius**2)[:, None] * (row - nodes)
    return squares(table, nodes).argmin(axis=1)


def som(x, y, grid):
    nodes = kohonen(unit_cube(x, y), grid, 0.3)
    held = [x[nodes == node] for node in np.unique(nodes)]
    sigmas = np.maximum([rows.std(axis=0) for rows in held], x.std(axis=0) / 4)
    return Sugeno.fitted(x, y, np.array([rows.mean(axis=0) for rows in held]), sigmas)


def lolimot(x, y, rules):
    def model(boxes, known, x, y):
        """The first boxes' equations are known, and the others get their own local fits."""
        centres, sigmas = boxes.mean(axis=1), np.ptp(boxes, axis=1) / 3
        weights = shares(x, centres, sigmas)
        fits = [solve(with_ones(x) * root[:, None], y * root) for root in np.sqrt(weights.T[len(known) :])]
        equations = np.array([*known, *fits])
        errors = np.sum(weights * (with_ones(x) @ equations.T), axis=1) - y
        return errors**2 @ weights, boxes, Sugeno(centres, sigmas, equations)

    sample = x[:20_000], y[:20_000]
    losses, boxes, best = model(np.array([[x.min(axis=0), x.max(axis=0)]]), [], *sample)
    while len(boxes) < rules:
        worst, trials = losses.argmax(), []
        for axis in range(x.shape[1]):
            halved = np.concatenate([np.delete(boxes, worst, axis=0), boxes[[worst, worst]]])
            halved[-2, 1, axis] = halved[-1, 0, axis] = boxes[worst, :, axis].mean()
            trials.append(model(halved, np.delete(best.equations, worst, axis=0), *sample))
        losses, boxes, best = min(trials, key=lambda trial: trial[0].sum())
    return model(boxes, [], x, y)[2]


# Optimisers


def least_squares(x, y, start):
    return Sugeno.fitted(x, y, start.centres, start.sigmas)


def backprop(x, y, start, epochs=100, solves=False):
    for _ in range(epochs - 1):
        gradient = (start := least_squares(x, y, start) if solves else start).gradient(x, y)
        start = start.moved(-0.01 * gradient / np.linalg.norm(gradient))
    return least_squares(x, y, start) if solves else start


def hybrid(x, y, start, epochs=100):
    return backprop(x, y, start, epochs, solves=True)


def adam(x, y, start, epochs=200):
    rng, batches, mean, square = np.random.default_rng(0), -(-len(x) // 256), 0, 0
    orders = (batch for _ in range(epochs) for batch in np.array_split(rng.permutation(len(x)), batches))
    for done, batch in enumerate(orders, 1):
        gradient = start.gradient(x[batch], y[batch]) / len(batch)
        mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
        rate = 0.03 * (1 + np.cos(np.pi * (done - 1) / (batches * epochs))) / 2
        start = start.moved(-rate * mean / (1 - 0.9**done) / (np.sqrt(square / (1 - 0.999**done)) + 1e-8))
    return start


def lm(x, y, start, iterations=100):
    """It stops after four steps that gain too little for a test to detect."""
    damping, calm = 1.0, 0
    for _ in range(iterations):
        predicted, pulls, weights, gaps = start.parts(x)
        by_centre, loss = pulls[:, :, None] * gaps / start.sigmas, np.mean((predicted - y) ** 2)
        slopes = np.concatenate([by_centre, by_centre * gaps, weights[:, :, None] * with_ones(x)[:, None]], axis=2)
        jacobian = slopes.reshape(len(x), -1)
        curvature, downhill, gain = jacobian.T @ jacobian, jacobian.T @ (y - predicted), 0
        for _ in range(8):
            step = np.linalg.solve(curvature + damping * np.eye(len(downhill)), downhill)
            trial = start.moved(step.reshape(len(start.centres), -1))
            if (gain := len(x) * (1 - rmse(trial, x, y) ** 2 / loss)) > 0:
                start, damping = trial, damping / 3
                break
            damping *= 4
        if (calm := calm + 1 if gain < 0.02 else 0) > 3:
            break
    return start


def evolved(method):
    """A method gets the costs of points within 1 of the start, a first population and random numbers."""

    def optimise(x, y, start, population, **options):
        rng, best = np.random.default_rng(0), [np.inf, start]

        def cost(points):
            steps = np.clip(points, -1, 1, out=points).reshape(len(points), len(start.centres), -1)
            groups = np.array_split(steps, min(len(steps), 1 + len(steps) * len(x) // 20_000))
            costs = np.concatenate([rmse(start.moved(group), x, y) for group in groups])
            if costs.min() < best[0]:
                best[:] = costs.min(), start.moved(steps[costs.argmin()])
            return costs

        reaches = np.append(0, np.logspace(0, -3, population - 1))[:, None]
        method(cost, reaches * rng.uniform(-1, 1, (population, np.hstack(start).size)), rng, **options)
        return best[1]

    return optimise


@evolved
def ga(cost, members, rng, generations):
    size, costs = len(members), cost(members)
    for _ in range(generations):
        odds = np.exp(-8 * costs / costs.max())
        a, b = members[rng.choice(size, (2, round(0.35 * size)), p=odds / odds.sum())]
        blend, mutants = rng.uniform(-0.2, 1.2, a.shape), members[rng.integers(size, size=round(0.3 * size))]
        mutants += (rng.random(mutants.shape) < 0.1) * rng.normal(0, 0.2, mutants.shape)
        young = np.vstack([a + blend * (b - a), b + blend * (a - b), mutants])
        costs, members = np.append(costs, cost(young)), np.vstack([members, young])
        members, costs = members[ranking := costs.argsort()[:size]], costs[ranking]


@evolved
def pso(cost, members, rng, iterations):
    costs, memories, velocities = cost(members), members.copy(), 0 * members
    for iteration in range(iterations):
        own, social = rng.random((2, *members.shape))
        pulls = own * (memories - members) + 2 * social * (memories[costs.argmin()] - members)
        velocities = np.clip(0.99**iteration * velocities + pulls, -0.2, 0.2)
        better = (fresh := cost(members := members + velocities)) < costs
        memories[better], costs[better] = members[better], fresh[better]


@evolved
def de(cost, members, rng, generations):
    costs = cost(members)
    for _ in range(generations):
        a, b, c = (rng.permutation(members) for _ in range(3))
        trials = np.where(rng.random(members.shape) < 0.9, a + rng.uniform(0.5, 1) * (b - c), members)
        wins = (fresh := cost(trials)) <= costs
        members[wins], costs[wins] = trials[wins], fresh[wins]


@evolved
def cmaes(cost, members, rng, generations):
    """Hansen's tutorial, with positive weights."""
    (size, n), sigma = members.shape, 0.05
    weights = np.log(size / 2 + 0.5) - np.log(np.arange(1, size // 2 + 1))
    weights /= weights.sum()
    mass, mean, path, sigma_path, covariance = 1 / (weights @ weights), *np.zeros((3, n)), np.eye(n)
    cc, cs, c1 = (4 + mass / n) / (n + 4 + 2 * mass / n), (mass + 2) / (n + mass + 5), 2 / ((n + 1.3) ** 2 + mass)
    cmu = min(1 - c1, 2 * (mass - 2 + 1 / mass) / ((n + 2) ** 2 + mass))
    cost(members[:1])
    for _ in range(generations):
        scales, axes = np.linalg.eigh(covariance)
        normals = rng.standard_normal((size, n))
        steps = normals * np.sqrt(scales) @ axes.T
        best = cost(mean + sigma * steps).argsort()[: len(weights)]
        mean = mean + sigma * weights @ steps[best]
        sigma_path = (1 - cs) * sigma_path + np.sqrt(cs * (2 - cs) * mass) * axes @ (weights @ normals[best])
        path = (1 - cc) * path + np.sqrt(cc * (2 - cc) * mass) * weights @ steps[best]
        covariance = (1 - c1 - cmu) * covariance + c1 * np.outer(path, path)
        covariance += cmu * (steps[best].T * weights) @ steps[best]
        sigma *= np.exp(cs / (1 + cs) * (np.linalg.norm(sigma_path) / np.sqrt(n) - 1))


@evolved
def bee_colony(cost, members, rng, iterations):
    """No source is exhausted in so few rounds, so there are no scouts."""
    (size, genes), costs, bees = members.shape, cost(members), np.arange(len(members))
    for _ in range(iterations):
        for sources in (bees, rng.choice(size, size, p=1 / (1 + costs) / np.sum(1 / (1 + costs)))):
            trials, gene = members[sources], rng.integers(genes, size=size)
            trials[bees, gene] += rng.uniform(-1, 1, size) * (trials[bees, gene] - members[rng.permutation(size), gene])
            wins = (fresh := cost(trials)) < costs[sources]
            members[sources[wins]], costs[sources[wins]] = trials[wins], fresh[wins]


@evolved
def ant_colony(cost, members, rng, iterations, ants):
    size, costs = len(members), cost(members)
    odds = np.exp(-0.5 * (np.arange(size) / (0.1 * size)) ** 2)
    for _ in range(iterations):
        members, costs = members[ranking := costs.argsort()[:size]], costs[ranking]
        guides = members[rng.choice(size, ants, p=odds / odds.sum())]
        young = rng.normal(guides, 0.85 * abs(guides[:, None] - members).sum(axis=1) / (size - 1))
        costs, members = np.append(costs, cost(young)), np.vstack([members, young])


# Filters


def filter_where(x, y):
    return (x[:, 0] > -1) & (y < 1.5)


def filter_som(x, y, grid):
    nodes, share = kohonen(unit_cube(x, y), grid, 3), 1 / np.prod(grid)
    passing = np.bincount(nodes) / len(x) > share + 1.96 * np.sqrt(share * (1 - share) / len(x))
    return passing[nodes] | ~passing.any()


def filter_outliers(x, y):
    """Blends of 1, 2, 4, ... planes, each by reweighted least squares. The best one's residuals judge the rows."""
    sample, target, fits = x[:5000], y[:5000], []
    for rules in (count for count in (1, 2, 4, 8, 16) if 8 * count * (x.shape[1] + 1) <= len(sample)):
        centres = hard_centres(sample, rules, 50, 1)
        sigma = np.full((1, 1), np.sqrt(np.sort(squares(centres, centres))[:, :2].max(axis=1).mean() / 2) or 1)
        matrix, weights = design(sample, shares(sample, centres, sigma)), np.ones(len(sample))
        for step in range(30):
            equations = solve(matrix * np.sqrt(weights)[:, None], target * np.sqrt(weights), 1e-6)
            errors = abs(matrix @ equations - target)
            scale = 1.4826 * np.median(errors) * len(matrix) / (len(matrix) - len(equations))
            bisquare = np.maximum(0, 1 - (errors / (4.685 * scale)) ** 2) ** 2
            weights = scale / np.maximum(errors, 0.1 * scale) if step < 15 else bisquare
        fits.append((scale * rules**0.15, scale, Sugeno(centres, sigma, equations.reshape(rules, -1))))
    _, scale, predict = min(fits, key=lambda fit: fit[0])
    return abs(predict(x) - y) <= 3.5 * scale


# Whole recipes


def folds(x, y, count):
    numbers = np.random.default_rng(0).permutation(len(x)) % count
    return [((x[numbers != n], y[numbers != n]), (x[numbers == n], y[numbers == n])) for n in range(count)]


def auto(x, y, max_rules):
    """Cross-validates 1, 2, 4, ... rules. The winner's folds go on to all the rows, and the best of them is kept."""
    parts, trials = folds(x[:12_000], y[:12_000], 5)[: 5 if len(x) < 3000 else 2], []
    for rules in 2 ** np.arange(int(max_rules).bit_length()):
        models = [lm(*fitted, kmeans(*fitted, rules, 30, 1), 30 * (rules > 1)) for fitted, _ in parts]
        trials.append((np.mean([rmse(model, *held) for model, (_, held) in zip(models, parts, strict=True)]), models))
    models = min(trials, key=lambda trial: trial[0])[1]
    return min((lm(x, y, model, 25 if len(x) < 3000 else 150) for model in models[-4:]), key=lambda m: rmse(m, x, y))


def simplify(x, y, rules, check):
    """Drops rules, the least used first, and then inputs' tests, each if retuning keeps the check error within 2%."""
    start = lm(x, y, kmeans(x, y, rules, 10, 1), 10)
    limit, x, y = 1.02 * rmse(start, *check), x[:20_000], y[:20_000]

    def fewer_rules(model):
        order = shares(x, model.centres, model.sigmas).mean(axis=0).argsort()
        return (Sugeno(*(np.delete(part, rule, axis=0) for part in model)) for rule in order[: len(order) - 1])

    def fewer_tests(model):
        tested = [place for place in model.centres.std(axis=0).argsort() if model.sigmas[0, place] < 1e6]
        return (model._replace(sigmas=np.where(np.arange(x.shape[1]) == at, 1e9, model.sigmas)) for at in tested)

    for cuts in (fewer_rules, fewer_tests):
        while True:
            trials = (cut if rmse(cut, *check) <= limit else lm(x, y, cut, 20) for cut in list(cuts(start))[:3])
            if (smaller := next((trial for trial in trials if rmse(trial, *check) <= limit), None)) is None:
                break
            start = smaller
    return start


def classifier(x, labels, rules, iterations=200, restarts=10):
    """Logistic regression on the rules' design matrix, by Newton's method."""
    centres, sigmas = hard_centres(x, rules, iterations, restarts), x.std(axis=0, keepdims=True)
    matrix = design(x, shares(x, centres, sigmas))
    equations = np.zeros(matrix.shape[1])
    for _ in range(15):
        chances = 1 / (1 + np.exp(-matrix @ equations))
        curvature = (matrix.T * (chances * (1 - chances))) @ matrix + RIDGE * np.eye(len(equations))
        equations += (step := np.linalg.solve(curvature, matrix.T @ (labels - chances) - RIDGE * equations))
        if step @ curvature @ step < 1e-4:
            break
    return lambda x: Sugeno(centres, sigmas, equations.reshape(rules, -1))(x) > 0


def scores(predicted, y):
    errors = abs(predicted - y)
    relative, rmse, r = errors / abs(y), np.sqrt(np.nanmean(errors**2)), np.corrcoef(predicted, y)[0, 1]
    return rmse, errors.mean(), errors.max(), relative.mean(), relative.max(), r, 1 - rmse**2 / y.var()


def assessed(predict, fitted, *parts):
    """The scores on each part, and those of a plane that is fitted to the same rows."""
    plane = np.linalg.lstsq(with_ones(fitted[0]), fitted[1])[0]
    return [(scores(predict(x), y), scores(with_ones(x) @ plane, y)) for x, y in parts]
