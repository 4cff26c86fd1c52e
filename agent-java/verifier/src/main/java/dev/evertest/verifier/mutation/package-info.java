/**
 * Runs a planned or a compiled test under mutants: small faults that are all in the loaded classes at once, each behind a
 * switch.
 */
package dev.evertest.verifier.mutation;
