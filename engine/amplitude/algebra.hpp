#pragma once

// The Dirac algebra without complex numbers. With the metric (+,-,-,-), a real vector's slash is the 2 x 2 matrix
//
//     | x i + y j      E + z     |
//     |   E - z     -(x i + y j) |
//
// of quaternions. A pair of quaternions then holds a spinor in both of its spin states, and a spinor product is
// one quaternion q for all four pairs of spins, whose squares add up to 2 |q|^2. Only the width brings in a
// complex unit.
//
// T is a number, or one in each SIMD lane. The alignments let a GPU load 16 bytes at a time.

#include "engine/shared.hpp"

namespace beambench::amplitude {

/// A four-vector in light-cone components. A boost along the beam only scales these, so it loses no digits.
template <class T>
struct [[gnu::aligned(16)]] Vector {
    T plus;
    T minus;
    T x;
    T y;
};

template <class T>
struct [[gnu::aligned(16)]] Quaternion {
    T w;
    T i;
    T j;
    T k;
};

template <class T>
struct Spinor {
    Quaternion<T> up;
    Quaternion<T> down;
};

/// The spinor (1, w + i + j) of a top or an antitop. It lacks the factor sqrt(E + z).
template <class T>
struct Leg {
    T w;
    T i;
    T j;
};

template <class T>
struct Complex {
    T re;
    T im;
};

/// The same number in every lane. Unlike adding 0, subtracting it needs no instruction.
template <class T>
BEAMBENCH_FOLDED T spread(float number) {
    return number - T{};
}

template <class T>
BEAMBENCH_FOLDED Vector<T> operator+(const Vector<T>& a, const Vector<T>& b) {
    return {a.plus + b.plus, a.minus + b.minus, a.x + b.x, a.y + b.y};
}

template <class T>
BEAMBENCH_FOLDED Vector<T> operator-(const Vector<T>& a) {
    return {-a.plus, -a.minus, -a.x, -a.y};
}

template <class T>
BEAMBENCH_FOLDED Vector<T> operator*(const T& c, const Vector<T>& a) {
    return {c * a.plus, c * a.minus, c * a.x, c * a.y};
}

/// Twice the Minkowski product of a and b.
template <class T>
BEAMBENCH_FOLDED T twiceDot(const Vector<T>& a, const Vector<T>& b) {
    return (a.plus * b.minus) + (a.minus * b.plus) - (2 * ((a.x * b.x) + (a.y * b.y)));
}

template <class T>
BEAMBENCH_FOLDED Quaternion<T> operator+(const Quaternion<T>& a, const Quaternion<T>& b) {
    return {a.w + b.w, a.i + b.i, a.j + b.j, a.k + b.k};
}

template <class T>
BEAMBENCH_FOLDED Quaternion<T> operator-(const Quaternion<T>& a) {
    return {-a.w, -a.i, -a.j, -a.k};
}

template <class T>
BEAMBENCH_FOLDED Quaternion<T> operator*(const T& c, const Quaternion<T>& a) {
    return {c * a.w, c * a.i, c * a.j, c * a.k};
}

template <class T>
BEAMBENCH_FOLDED Quaternion<T> conjugate(const Quaternion<T>& a) {
    return {a.w, -a.i, -a.j, -a.k};
}

template <class T>
BEAMBENCH_FOLDED Spinor<T> operator+(const Spinor<T>& a, const Spinor<T>& b) {
    return {a.up + b.up, a.down + b.down};
}

template <class T>
BEAMBENCH_FOLDED Spinor<T> operator-(const Spinor<T>& a) {
    return {-a.up, -a.down};
}

template <class T>
BEAMBENCH_FOLDED Spinor<T> operator*(const T& c, const Spinor<T>& a) {
    return {c * a.up, c * a.down};
}

/// sum + (x i + y j) q
template <class T>
BEAMBENCH_FOLDED Quaternion<T> addTransverse(const Quaternion<T>& sum, const T& x, const T& y,
                                             const Quaternion<T>& q) {
    return {sum.w - (x * q.i) - (y * q.j), sum.i + (x * q.w) + (y * q.k), sum.j + (y * q.w) - (x * q.k),
            sum.k + (x * q.j) - (y * q.i)};
}

template <class T>
BEAMBENCH_FOLDED Spinor<T> slash(const Vector<T>& a, const Spinor<T>& s) {
    return {addTransverse(a.plus * s.down, a.x, a.y, s.up), addTransverse(a.minus * s.up, -a.x, -a.y, s.down)};
}

/// sum + slash(a, s)
template <class T>
BEAMBENCH_FOLDED Spinor<T> addSlash(const Spinor<T>& sum, const Vector<T>& a, const Spinor<T>& s) {
    return {addTransverse(sum.up + (a.plus * s.down), a.x, a.y, s.up),
            addTransverse(sum.down + (a.minus * s.up), -a.x, -a.y, s.down)};
}

template <class T>
BEAMBENCH_FOLDED Spinor<T> slash(const Vector<T>& a, const Leg<T>& s) {
    return {{a.plus * s.w, a.x + (a.plus * s.i), a.y + (a.plus * s.j), T{}},
            {a.minus + (a.x * s.i) + (a.y * s.j), -a.x * s.w, -a.y * s.w, (a.y * s.i) - (a.x * s.j)}};
}

/// sum + conjugate(a) b
template <class T>
BEAMBENCH_FOLDED Quaternion<T> addProduct(const Quaternion<T>& sum, const Quaternion<T>& a,
                                          const Quaternion<T>& b) {
    return {sum.w + (a.w * b.w) + (a.i * b.i) + (a.j * b.j) + (a.k * b.k),
            sum.i + (a.w * b.i) - (a.i * b.w) - (a.j * b.k) + (a.k * b.j),
            sum.j + (a.w * b.j) + (a.i * b.k) - (a.j * b.w) - (a.k * b.i),
            sum.k + (a.w * b.k) - (a.i * b.j) + (a.j * b.i) - (a.k * b.w)};
}

/// sum + a b, component by component
template <class T>
BEAMBENCH_FOLDED Quaternion<T> addEachProduct(const Quaternion<T>& sum, const Quaternion<T>& a,
                                              const Quaternion<T>& b) {
    return {sum.w + (a.w * b.w), sum.i + (a.i * b.i), sum.j + (a.j * b.j), sum.k + (a.k * b.k)};
}

/// The sum of the components.
template <class T>
BEAMBENCH_FOLDED T total(const Quaternion<T>& a) {
    return (a.w + a.i) + (a.j + a.k);
}

/// sum + product(a, b)
template <class T>
BEAMBENCH_FOLDED Quaternion<T> addProduct(const Quaternion<T>& sum, const Spinor<T>& a, const Spinor<T>& b) {
    return addProduct(addProduct(sum, a.up, b.down), a.down, b.up);
}

/// The Dirac adjoint of a, times b.
template <class T>
BEAMBENCH_FOLDED Quaternion<T> product(const Spinor<T>& a, const Spinor<T>& b) {
    return addProduct(Quaternion<T>{}, a, b);
}

template <class T>
BEAMBENCH_FOLDED Quaternion<T> product(const Leg<T>& a, const Spinor<T>& b) {
    const Quaternion<T>& u = b.up;
    const Quaternion<T>& d = b.down;
    return {d.w + (a.w * u.w) + (a.i * u.i) + (a.j * u.j), d.i + (a.w * u.i) - (a.i * u.w) - (a.j * u.k),
            d.j + (a.w * u.j) + (a.i * u.k) - (a.j * u.w), d.k + (a.w * u.k) - (a.i * u.j) + (a.j * u.i)};
}

template <class T>
BEAMBENCH_FOLDED Quaternion<T> product(const Spinor<T>& a, const Leg<T>& b) {
    return conjugate(product(b, a));
}

// The complex unit commutes with the quaternions' units, and the Dirac adjoint leaves it as it is.

template <class X>
BEAMBENCH_FOLDED Complex<X> operator+(const Complex<X>& a, const Complex<X>& b) {
    return {a.re + b.re, a.im + b.im};
}

template <class X>
BEAMBENCH_FOLDED Complex<X> operator-(const Complex<X>& a) {
    return {-a.re, -a.im};
}

/// X is T, or a quaternion of T.
template <class T, class X>
BEAMBENCH_FOLDED Complex<X> operator*(const Complex<T>& a, const Complex<X>& b) {
    return {(a.re * b.re) + (-a.im * b.im), (a.re * b.im) + (a.im * b.re)};
}

template <class T>
BEAMBENCH_FOLDED Complex<Quaternion<T>> operator*(const Complex<T>& a, const Quaternion<T>& b) {
    return {a.re * b, a.im * b};
}

template <class T>
BEAMBENCH_FOLDED Complex<Spinor<T>> slash(const Vector<T>& a, const Complex<Spinor<T>>& s) {
    return {slash(a, s.re), slash(a, s.im)};
}

template <class T>
BEAMBENCH_FOLDED Complex<Quaternion<T>> product(const Spinor<T>& a, const Complex<Spinor<T>>& b) {
    return {product(a, b.re), product(a, b.im)};
}

template <class T>
BEAMBENCH_FOLDED Complex<Quaternion<T>> product(const Complex<Spinor<T>>& a, const Spinor<T>& b) {
    return {product(a.re, b), product(a.im, b)};
}

template <class T>
BEAMBENCH_FOLDED Complex<Quaternion<T>> product(const Complex<Spinor<T>>& a, const Complex<Spinor<T>>& b) {
    const Complex<Quaternion<T>> half = product(a, b.re);
    return {addProduct(half.re, -a.im, b.im), addProduct(half.im, a.re, b.im)};
}

}  // namespace beambench::amplitude
