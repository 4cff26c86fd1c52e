package io.grpc.okhttp.internal;

import java.security.NoSuchAlgorithmException;
import java.security.Provider;
import java.util.List;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;

/**
 * Takes the place of gRPC's class of this name, which creates the JVM's default {@link SSLContext} even for a connection
 * without TLS. That would fix the trusted certificates before the application has set {@code javax.net.ssl.trustStore}.
 */
public final class Platform {
    private static final Platform INSTANCE = new Platform();

    private Platform() {}

    public static Platform get() {
        return INSTANCE;
    }

    public Provider getProvider() throws NoSuchAlgorithmException {
        return SSLContext.getInstance("TLS").getProvider();
    }

    /** Offers the protocols by ALPN. */
    public void configureTlsExtensions(SSLSocket socket, String host, List<Protocol> protocols) {
        SSLParameters parameters = socket.getSSLParameters();
        parameters.setApplicationProtocols(
                protocols.stream().map(Protocol::toString).toArray(String[]::new));
        socket.setSSLParameters(parameters);
    }

    public String getSelectedProtocol(SSLSocket socket) {
        return socket.getApplicationProtocol();
    }

    public void afterHandshake(SSLSocket socket) {}
}
