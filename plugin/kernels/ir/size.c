#include "plugin/kernels/ir/polynomial.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

// These leave room for the products and sums of a kernel's own arithmetic.
enum { TameDegree = 8, TameMonomials = 24, TameDepth = 8, TameFactorBits = 36 };

static bool isWild(Size size) { return sameSize(size, WILD_SIZE); }

static Algebra *algebraOf(Size a, Size b) { return polynomialOf(isKnown(a) ? b : a)->algebra; }

static bool isSmall(Size size) { return size.bits > -INT32_MAX && size.bits < INT32_MAX; }

Size sumOfSizes(Size a, Size b) {
  if (isSmall(a) && isSmall(b))
    return sized(a.bits + b.bits);
  Sum sum;
  startSum(&sum, a);
  addMultiple(&sum, b, &(Monomial){.factor = 1});
  return finishSum(&sum);
}

Size productOfSizes(Size a, Size b) {
  if (isSmall(a) && isSmall(b))
    return sized(a.bits * b.bits);
  Sum left, product;
  startSum(&left, a);
  startSum(&product, left.overflowed ? WILD_SIZE : sized(0));
  product.algebra = left.algebra;
  for (int i = 0; i < left.count; i++)
    addMultiple(&product, b, &left.terms[i]);
  return finishSum(&product);
}

Size differenceOfSizes(Size a, Size b) { return sizeAdd(a, sizeMul(b, -1)); }
Size ceilingOfSizes(Size a, Size b) { return sizeDiv(sizeAdd(a, sizeSub(b, 1)), b); }
Size roundedSize(Size a, Size multiple) { return sizeMul(sizeCeil(a, multiple), multiple); }
Size greatestOfSizes(Size a, Size b) {
  return sizeMul(sizeMin(sizeMul(a, -1), sizeMul(b, -1)), -1);
}

static bool divideMonomial(const Monomial *a, const Monomial *divisor, Monomial *quotient) {
  *quotient = (Monomial){.factor = a->factor / divisor->factor};
  int kept = 0, cancelled = 0;
  for (int i = 0; i < degreeOf(a); i++) {
    if (a->atoms[i] == divisor->atoms[cancelled])
      cancelled++;
    else
      quotient->atoms[kept++] = a->atoms[i];
  }
  return a->factor % divisor->factor == 0 && cancelled == degreeOf(divisor);
}

// Long division.
bool divideExactly(Size a, Size divisor, Size *quotient) {
  if (sameSize(divisor, 0) || isWild(a) || isWild(divisor))
    return false;
  if (isKnown(a) && isKnown(divisor)) {
    *quotient = sized(a.bits / divisor.bits);
    return a.bits % divisor.bits == 0;
  }
  Sum rest, result, by;
  startSum(&rest, a);
  startSum(&by, divisor);
  startSum(&result, sized(0));
  result.algebra = rest.algebra;
  for (Monomial term; rest.count > 0;) {
    if (rest.overflowed || result.overflowed || !divideMonomial(rest.terms, by.terms, &term))
      return false;
    addMonomial(&result, &term);
    term.factor = -term.factor;
    addMultiple(&rest, divisor, &term);
  }
  *quotient = finishSum(&result);
  return !rest.overflowed && !result.overflowed;
}

static int64_t gcd(int64_t a, int64_t b) {
  while (b != 0) {
    int64_t remainder = a % b;
    a = b;
    b = remainder;
  }
  return llabs(a);
}

static int64_t contentOf(Size size) {
  Sum sum;
  startSum(&sum, size);
  int64_t content = sum.overflowed;
  for (int i = 0; i < sum.count; i++)
    content = gcd(content, sum.terms[i].factor);
  return content;
}

Size commonDivisor(Size a, Size b) {
  int64_t content = gcd(contentOf(a), contentOf(b));
  if (isKnown(a) || isKnown(b))
    return sized(content);
  Size first = sizeMul(sizeDiv(a, contentOf(a)), content);
  Size second = sizeMul(sizeDiv(b, contentOf(b)), content);
  if (isMultiple(b, first))
    return first;
  return isMultiple(a, second) ? second : sized(content);
}

static int64_t floorDivide(int64_t a, int64_t b) { return (a / b) - (a % b < 0); }

static Size quotientAtom(Size a, Size b) {
  Facts x = factsOf(a), y = factsOf(b);
  double least = fmax(y.low, 1), most = fmax(y.high, 1);
  Atom atom = {AtomQuotient, .a = a, .b = b,
               .facts = {floor(x.low / (x.low < 0 ? least : most)),
                         floor(x.high / (x.high < 0 ? most : least)),
                         .typical = floor(x.typical / fmax(y.typical, 1))}};
  if (atom.facts.low == atom.facts.high)
    return sized((int64_t)atom.facts.low);
  return atomSize(algebraOf(a, b), &atom);
}

// The inner quotient, if the term is just one with a known divisor.
static const Atom *plainQuotient(const Algebra *algebra, const Monomial *term) {
  if (term->factor != 1 || degreeOf(term) != 1)
    return NULL;
  const Atom *atom = atomOf(algebra, term->atoms[0]);
  return atom->kind == AtomQuotient && isKnown(atom->b) && isSmall(atom->b) ? atom : NULL;
}

// NOLINTBEGIN(misc-no-recursion): each call goes into an atom, and they nest only so deep

// Every factor is below the divisor. (x / d + rest) / c is (x + d * rest) / (c * d).
static Size divideRest(Sum *rest, int64_t divisor) {
  int64_t common = divisor;
  for (int i = 0; i < rest->count; i++)
    common = rest->terms[i].atoms[0] ? gcd(common, rest->terms[i].factor) : common;
  Sum reduced;
  startSum(&reduced, sized(0));
  reduced.algebra = rest->algebra;
  const Atom *inner = NULL;
  for (int i = 0; i < rest->count; i++) {
    rest->terms[i].factor /= common;
    bool mayNest = !inner && isSmall(sized(divisor));
    if (mayNest)
      inner = plainQuotient(rest->algebra, &rest->terms[i]);
    if (!mayNest || !inner)
      addMonomial(&reduced, &rest->terms[i]);
  }
  Size others = finishSum(&reduced);
  if (inner)
    return sizeDiv(sizeAdd(inner->a, sizeMul(others, inner->b)),
                   sizeMul(inner->b, divisor / common));
  return isKnown(others) ? sized(0) : quotientAtom(others, sized(divisor / common));
}

Size quotientOfSizes(Size a, Size b) {
  if (isWild(a) || isWild(b) || highestOf(b) < 1)
    return WILD_SIZE;
  if (isKnown(a) && isKnown(b))
    return sized(floorDivide(a.bits, b.bits));
  Size exact;
  if (!isKnown(b))
    return divideExactly(a, b, &exact) ? exact : quotientAtom(a, b);
  const Polynomial *polynomial = polynomialOf(a);
  Sum whole, rest;
  startSum(&whole, sized(0));
  startSum(&rest, sized(0));
  whole.algebra = rest.algebra = polynomial->algebra;
  for (int i = 0; i < polynomial->count; i++) {
    Monomial term = polynomial->terms[i], left = term;
    term.factor = floorDivide(term.factor, b.bits);
    left.factor -= term.factor * b.bits;
    addMonomial(&whole, &term);
    addMonomial(&rest, &left);
  }
  return sizeAdd(finishSum(&whole), divideRest(&rest, b.bits));
}

static void printAtom(Text *text, const Atom *atom) {
  if (atom->kind == AtomSymbol) {
    textFormat(text, "%s", atom->symbol.name);
    return;
  }
  textFormat(text, atom->kind == AtomLeast ? "min(" : "floor((");
  printSize(text, atom->a);
  bool bare = atom->kind == AtomLeast || isKnown(atom->b);
  textFormat(text, "%s%s", atom->kind == AtomLeast ? ", " : ") / ", bare ? "" : "(");
  printSize(text, atom->b);
  textFormat(text, bare ? ")" : "))");
}

void printSize(Text *text, Size size) {
  const Polynomial *polynomial = polynomialOf(size);
  if (!polynomial)
    textFormat(text, "%" PRId64, size.bits);
  for (int i = 0; polynomial && i < polynomial->count; i++) {
    const Monomial *term = &polynomial->terms[i];
    bool bare = llabs(term->factor) == 1 && term->atoms[0];
    if (i > 0 || term->factor < 0)
      textFormat(text, i > 0 ? " %c " : "%c", term->factor < 0 ? '-' : '+');
    if (!bare)
      textFormat(text, "%lld", llabs(term->factor));
    for (int k = degreeOf(term) - 1; k >= 0; k--, bare = false) {
      textFormat(text, "%s", bare ? "" : " ");
      printAtom(text, atomOf(polynomial->algebra, term->atoms[k]));
    }
  }
}
// NOLINTEND(misc-no-recursion)

static int serialOf(Size size) { return isKnown(size) ? INT32_MAX : polynomialOf(size)->serial; }

Size leastOfSizes(Size a, Size b) {
  if (isWild(a) || isWild(b))
    return WILD_SIZE;
  if (atMost(a, b) || atMost(b, a))
    return atMost(a, b) ? a : b;
  Facts x = factsOf(a), y = factsOf(b);
  bool swap = serialOf(a) > serialOf(b);
  Atom atom = {
      AtomLeast, .a = swap ? b : a, .b = swap ? a : b,
      .facts = {fmin(x.low, y.low), fmin(x.high, y.high), .typical = fmin(x.typical, y.typical)}};
  return isKnown(a) && isKnown(b) ? sized(smaller(a.bits, b.bits))
                                  : atomSize(algebraOf(a, b), &atom);
}

double lowestOf(Size size) { return factsOf(size).low; }
double highestOf(Size size) { return factsOf(size).high; }
bool isLocal(Size size) { return factsOf(size).local; }

bool mentions(Size size, Size symbol) {
  return (factsOf(size).symbols & factsOf(symbol).symbols) != 0;
}

int64_t typical(Size size) {
  return isKnown(size) ? size.bits : (int64_t)fmax(1, fmin(factsOf(size).typical, 0x1p36));
}

bool isTame(Size size) {
  Sum sum;
  startSum(&sum, size);
  for (int i = 0; i < sum.count; i++)
    if (degreeOf(&sum.terms[i]) > TameDegree || llabs(sum.terms[i].factor) >= INT64_C(1)
                                                                                  << TameFactorBits)
      return false;
  return !sum.overflowed && sum.count <= TameMonomials && factsOf(size).depth <= TameDepth;
}

Size newSymbol(Algebra *algebra, const Symbol *symbol) {
  Facts facts = {(double)symbol->low, (double)symbol->high, (double)symbol->typical,
                 UINT64_C(1) << (algebra->atoms.count % 64), .local = symbol->local};
  return atomSize(algebra, &(Atom){AtomSymbol, *symbol, .facts = facts});
}

Size countOf(const Dims *dims) {
  Size count = sized(1);
  for (int axis = 0; axis < dims->rank; axis++)
    count = sizeMul(count, dims->sizes[axis]);
  return count;
}

bool dimsEqual(const Dims *a, const Dims *b) {
  return a->rank == b->rank && memcmp(a->sizes, b->sizes, a->rank * sizeof *a->sizes) == 0;
}

Shape shapeOfDims(const Dims *dims) {
  Shape shape = {.rank = dims->rank};
  for (int axis = 0; axis < dims->rank; axis++)
    shape.sizes[axis] = isKnown(dims->sizes[axis]) ? known(dims->sizes[axis]) : DynamicSize;
  return shape;
}
