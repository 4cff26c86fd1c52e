# Untested. An init container writes the agent's jar, so the application's image stays as it is.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
spec:
  selector:
    matchLabels: {app: shop}
  template:
    metadata:
      labels: {app: shop}
    spec:
      initContainers:
        - name: evertest
          image: evertest:0.1.0
          args: [agent, --out, /evertest/agent.jar]
          volumeMounts:
            - {name: agent, mountPath: /evertest}
      containers:
        - name: shop
          image: shop:1.4
          env:
            - {name: JAVA_TOOL_OPTIONS, value: "-javaagent:/evertest/agent.jar"}
            - {name: EVERTEST_SERVICE, value: shop}
            - {name: EVERTEST_INCLUDE, value: com.acme}
            - {name: EVERTEST_COLLECTOR, value: "https://evertest.internal:7417"}
            - {name: EVERTEST_TOKEN_FILE, value: /evertest-access/token}
            - {name: EVERTEST_CA_FILE, value: /evertest-access/ca.crt}
          volumeMounts:
            - {name: agent, mountPath: /evertest, readOnly: true}
            - {name: access, mountPath: /evertest-access, readOnly: true}
      volumes:
        - name: agent
          emptyDir: {}
        - name: access
          secret: {secretName: evertest-agent}
