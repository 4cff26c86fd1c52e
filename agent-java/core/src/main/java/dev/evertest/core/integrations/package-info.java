/**
 * Code for the libraries whose objects cannot simply be read field by field. A library that needs only names belongs in
 * the top-level folder {@code catalog} instead.
 *
 * <p>To add one, implement a kind of {@link dev.evertest.core.integrations.ObjectReader} in a subpackage, and list it in
 * the constructor of {@link dev.evertest.core.snapshot.FieldReader}. A reactive library needs only names.
 */
package dev.evertest.core.integrations;
