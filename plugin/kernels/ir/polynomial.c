#include "plugin/kernels/ir/polynomial.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const Polynomial *polynomialOf(Size size) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a size stays one word, which views compare and hash
  return isKnown(size) ? NULL : (const Polynomial *)(uintptr_t)(size.bits - FIRST_VARIABLE_BITS);
}

static Size sizeOfPolynomial(const Polynomial *polynomial) {
  return (Size){FIRST_VARIABLE_BITS + (int64_t)(uintptr_t)polynomial};
}

const Atom *atomOf(const Algebra *algebra, int number) { return algebra->atoms.items[number - 1]; }

int degreeOf(const Monomial *term) {
  int degree = 0;
  while (degree < MostDegree && term->atoms[degree])
    degree++;
  return degree;
}

Facts factsOf(Size size) {
  double value = (double)size.bits;
  if (isKnown(size))
    return (Facts){value, value, .typical = value};
  return polynomialOf(size) ? polynomialOf(size)->facts : (Facts){-INFINITY, .high = INFINITY};
}

static int compareAtoms(const Monomial *a, const Monomial *b) {
  for (int i = 0; i < MostDegree; i++)
    if (a->atoms[i] != b->atoms[i])
      return a->atoms[i] - b->atoms[i];
  return 0;
}

static bool isInRange(int64_t factor) {
  return factor > -FIRST_VARIABLE_BITS && factor < FIRST_VARIABLE_BITS;
}

void addMonomial(Sum *sum, const Monomial *term) {
  sum->overflowed |= sum->count == MostMonomials || !isInRange(term->factor);
  if (sum->overflowed || term->factor == 0)
    return;
  int i = 0;
  while (i < sum->count && compareAtoms(&sum->terms[i], term) > 0)
    i++;
  Monomial *at = &sum->terms[i];
  if (i == sum->count || compareAtoms(at, term) != 0) {
    memmove(at + 1, at, (sum->count++ - i) * sizeof *at);
    *at = *term;
    return;
  }
  at->factor += term->factor;
  sum->overflowed = !isInRange(at->factor);
  if (at->factor == 0)
    memmove(at, at + 1, (--sum->count - i) * sizeof *at);
}

static void addProduct(Sum *sum, const Monomial *a, const Monomial *b) {
  Monomial product = {0};
  int degree = degreeOf(a) + degreeOf(b);
  sum->overflowed |=
      degree >= MostDegree || __builtin_mul_overflow(a->factor, b->factor, &product.factor);
  for (int i = 0, k = 0; !sum->overflowed && i + k < degree;) {
    bool first = a->atoms[i] > b->atoms[k];
    product.atoms[i + k] = first ? a->atoms[i] : b->atoms[k];
    i += first;
    k += !first;
  }
  addMonomial(sum, &product);
}

void addMultiple(Sum *sum, Size size, const Monomial *times) {
  const Polynomial *polynomial = polynomialOf(size);
  if (!polynomial) {
    sum->overflowed |= !isKnown(size);
    addProduct(sum, &(Monomial){.factor = size.bits}, times);
    return;
  }
  sum->algebra = polynomial->algebra;
  for (int i = 0; i < polynomial->count; i++)
    addProduct(sum, &polynomial->terms[i], times);
}

void startSum(Sum *sum, Size size) {
  sum->algebra = NULL;
  sum->overflowed = false;
  sum->count = 0;
  addMultiple(sum, size, &(Monomial){.factor = 1});
}

static void inherit(Facts *whole, const Facts *part) {
  whole->symbols |= part->symbols;
  whole->depth = (int)larger(whole->depth, part->depth);
  whole->local |= part->local;
}

static Facts factsOfMonomial(const Algebra *algebra, const Monomial *term) {
  Facts facts = factsOf(sized(term->factor));
  for (int i = 0; i < degreeOf(term); i++) {
    const Facts *atom = &atomOf(algebra, term->atoms[i])->facts;
    double a = facts.low * atom->low, b = facts.low * atom->high, c = facts.high * atom->low,
           d = facts.high * atom->high;
    facts.low = fmin(fmin(a, b), fmin(c, d));
    facts.high = fmax(fmax(a, b), fmax(c, d));
    facts.typical *= atom->typical;
    inherit(&facts, atom);
  }
  return facts;
}

static Size addPolynomial(const Sum *sum, const void *key) {
  Algebra *algebra = sum->algebra;
  Monomial *terms = ARENA_NEW(algebra->arena, Monomial, sum->count);
  Polynomial *polynomial = ARENA_NEW(algebra->arena, Polynomial, 1);
  memcpy(terms, sum->terms, sum->count * sizeof *terms);
  *polynomial = (Polynomial){algebra, algebra->polynomials.count, sum->count, .terms = terms};
  for (int i = 0; i < sum->count; i++) {
    Facts term = factsOfMonomial(algebra, &terms[i]);
    polynomial->facts.low += term.low;
    polynomial->facts.high += term.high;
    polynomial->facts.typical += term.typical;
    inherit(&polynomial->facts, &term);
  }
  pointerMapSet(algebra->arena, &algebra->positions, key, polynomial->serial);
  LIST_PUSH(algebra->arena, algebra->polynomials, polynomial);
  return sizeOfPolynomial(polynomial);
}

Size finishSum(const Sum *sum) {
  if (sum->overflowed)
    return WILD_SIZE;
  if (sum->count == 0 || !sum->terms[0].atoms[0])
    return sized(sum->count ? sum->terms[0].factor : 0);
  uint64_t hash = 0;
  for (int i = 0; i < sum->count; i++) {
    hash = mixHash(hash, sum->terms[i].factor);
    for (int k = 0; k < degreeOf(&sum->terms[i]); k++)
      hash = mixHash(hash, sum->terms[i].atoms[k]);
  }
  const Algebra *algebra = sum->algebra;
  for (int position; (position = pointerMapGet(&algebra->positions, hashKey(hash))) >= 0;
       hash += 2) {
    const Polynomial *old = algebra->polynomials.items[position];
    if (old->count == sum->count &&
        memcmp(old->terms, sum->terms, sum->count * sizeof(Monomial)) == 0)
      return sizeOfPolynomial(old);
  }
  return addPolynomial(sum, hashKey(hash));
}

static int findAtom(const Algebra *algebra, const Atom *atom) {
  for (int i = atom->kind == AtomSymbol ? 0 : algebra->atoms.count; i > 0; i--) {
    const Atom *old = atomOf(algebra, i);
    if (old->kind == atom->kind && sameSize(old->a, atom->a) && sameSize(old->b, atom->b))
      return i;
  }
  return 0;
}

Size atomSize(Algebra *algebra, const Atom *atom) {
  int number = findAtom(algebra, atom);
  if (number == 0) {
    if (algebra->atoms.count == UINT16_MAX)
      return WILD_SIZE;
    Atom *kept = ARENA_NEW(algebra->arena, Atom, 1);
    *kept = *atom;
    Facts a = factsOf(atom->a), b = factsOf(atom->b);
    inherit(&kept->facts, &a);
    inherit(&kept->facts, &b);
    kept->facts.depth++;
    LIST_PUSH(algebra->arena, algebra->atoms, kept);
    number = algebra->atoms.count;
  }
  Sum sum;
  startSum(&sum, sized(0));
  sum.algebra = algebra;
  addMonomial(&sum, &(Monomial){1, {(uint16_t)number}});
  return finishSum(&sum);
}
