package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/spf13/cobra"

	"flowd/api"
	"flowd/internal/auth"
	"flowd/internal/client"
	"flowd/internal/service"
	"flowd/web"
)

// The server's limits on a connection.
const (
	readTimeout     = time.Minute
	idleTimeout     = 2 * time.Minute
	maxHeaderBytes  = 64 << 10
	shutdownTimeout = 5 * time.Second
)

func newServeCommand(g *globals) *cobra.Command {
	var listen, store string
	config := service.Config{Server: true}
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the server: schedules, the REST API and the dashboard",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if store != "" && store != "sqlite" {
				scheme, _, _ := strings.Cut(store, ":") // the rest may hold a password
				return usagef("--store %s: is not supported yet: leave the flag out to keep runs in SQLite, in the data folder", scheme)
			}
			if _, _, err := net.SplitHostPort(listen); err != nil {
				return usagef("--listen %s: write it as HOST:PORT", listen)
			}
			return serve(cmd, g, listen, config)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&listen, "listen", "127.0.0.1:11000", "listen at `HOST:PORT`; port 0 picks a free one")
	flags.StringVar(&store, "store", "", "keep runs in the database at `URL` (only the default, SQLite, is supported yet)")
	flags.StringSliceVar(&config.PassEnv, "pass-env", nil, "let steps see these environment variables; `NAMES` may hold *")
	g.addPoolFlag(cmd)
	flags.IntVar(&config.JobSlots, "job-slots", 0, "run at most `N` Hive JOBs at once (default half the cores, and at least 2)")
	addMemoryLimitFlag(cmd, (*byteSize)(&config.MemoryLimit))
	addHiveServerFlag(cmd)
	return cmd
}

func serve(cmd *cobra.Command, g *globals, address string, config service.Config) (err error) {
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process
	dir, mounts, err := g.folders()
	if err != nil {
		return err
	}
	// Before the service, so that a server which cannot listen starts no work.
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	defer listener.Close()
	logger := slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
	config.DataDir, config.Mounts, config.Pools, config.Logger = dir, g.mounts, g.pools, logger
	svc, err := service.Open(cmd.Context(), config)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, svc.Close()) }()
	token, err := auth.EnsureToken(dir)
	if err != nil {
		return err
	}
	guard := auth.NewGuard(token)
	router := chi.NewRouter()
	api.Mount(router, svc, guard, logger)
	web.Mount(router, svc, guard, logger)

	bound := *listener.Addr().(*net.TCPAddr)
	if !bound.IP.IsLoopback() {
		logger.Warn("other machines can reach this server over plain HTTP; put a TLS proxy in front of it")
	}
	if bound.IP.IsUnspecified() {
		bound.IP = net.IPv4(127, 0, 0, 1)
	}
	url := "http://" + bound.String()
	withdraw, err := client.Announce(dir, url, mounts)
	if err != nil {
		return err
	}
	defer withdraw()
	fmt.Fprintf(cmd.OutOrStdout(), "flowd is listening on %s\n  Dashboard: %s%s (works once; 'flowd login' prints another)\n  API token: %s\n",
		url, url, guard.NewLogin(), auth.TokenPath(dir))
	return serveUntilDone(ctx, listener, router, logger)
}

func serveUntilDone(ctx context.Context, listener net.Listener, handler http.Handler, logger *slog.Logger) error {
	anonymous := auth.WithCaller(ctx, auth.Caller{}) // a request must not inherit the role of whoever started the server
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: readTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    maxHeaderBytes,
		ErrorLog:          slog.NewLogLogger(logger.Handler(), slog.LevelWarn),
		BaseContext:       func(net.Listener) context.Context { return anonymous }, // ends the requests that wait
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	patience, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
	defer cancel()
	if server.Shutdown(patience) != nil {
		return server.Close()
	}
	return nil
}
