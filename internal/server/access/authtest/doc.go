// Package authtest holds the authorization matrix: every operation in the
// registry, called by every kind of caller, on a Home with one of everything.
//
// What should happen is stated in testdata/operations, never read from the
// policy under test. testdata/home.txt fills the Home.
package authtest
