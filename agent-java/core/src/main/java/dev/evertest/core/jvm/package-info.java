/**
 * Lets one agent run on Java 8 and on every later version. {@link dev.evertest.core.jvm.Jvm} has what each does in its own
 * way. The other classes stand in for the methods that Java 8's library lacks.
 */
package dev.evertest.core.jvm;
